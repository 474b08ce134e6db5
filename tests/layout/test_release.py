"""The files that describe a release agree: python3 -m unittest discover tests/layout"""

import json
import re
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def first_match(pattern, name):
    return re.search(pattern, (ROOT / name).read_text(), re.MULTILINE)[1]


class Release(unittest.TestCase):
    meta = json.loads((ROOT / "META.json").read_text())

    def test_all_name_one_version(self):
        versions = {first_match(r"^project\(pg_bayes VERSION (\S+)", "CMakeLists.txt"),
                    first_match(r"^## (\S+)", "CHANGELOG.md"),
                    first_match(r"^pg-bayes \((.+)\)", "debian/changelog"),
                    self.meta["version"], self.meta["provides"]["pg_bayes"]["version"]}
        self.assertEqual(len(versions), 1, versions)

    def test_pgxn_is_pointed_at_files_that_exist(self):
        for key in ("file", "docfile"):
            self.assertTrue((ROOT / self.meta["provides"]["pg_bayes"][key]).is_file(), key)

    def test_the_package_asks_for_the_libraries_that_the_build_needs(self):
        needed = re.findall(r"^build +(\S+)", (ROOT / "scripts/setup").read_text(), re.MULTILINE)
        asked = first_match(r"(?s)^Build-Depends:(.+?)^\S", "debian/control.in")
        self.assertEqual([name for name in needed if name not in asked],
                         ["g++", "postgresql-server-dev-$major"])

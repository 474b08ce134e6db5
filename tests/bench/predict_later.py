"""Predicting the last quarter of the bike rentals from their raw timestamps: with a frozen model,
with one that takes each past week by `add_rows`, and with one that is learned again each week."""

import math
from datetime import date, timedelta

from harness import AtMost

WEEKS = [date(2012, 10, 1) + timedelta(weeks=week) for week in range(15)]


def load(bench):
    bench.session.rows("""CREATE TABLE hours (at timestamp, holiday int, weather int,
                          temperature float8, humidity float8, wind float8, rentals int)""")
    cursor = bench.session.connection.cursor()
    with cursor.copy("COPY hours FROM STDIN (FORMAT csv, HEADER)") as copy:
        copy.write((bench.data / "workloads" / "bikes.csv").read_text())


def hours(start, end):
    return f"SELECT * FROM hours WHERE at >= '{start}' AND at < '{end}'"


def run(bench):
    session = bench.session
    load(bench)

    def learn(model, end):
        return session.seconds("SELECT bn.learn(%s, %s, target => 'rentals', replace => true)",
                               model, hours("-infinity", end), repeat=1)

    squares = dict.fromkeys(("frozen", "updated", "relearned"), 0)
    seconds = dict.fromkeys(squares, 0)
    for model in squares:
        learn(model, WEEKS[0])
    for start, end in zip(WEEKS, WEEKS[1:]):
        for model in squares:
            squares[model] += session.value(
                f"""SELECT sum((bn.predict_number('{model}', 'rentals', r.*) - rentals) ^ 2)
                    FROM ({hours(start, end)}) r""")
        seconds["updated"] += session.seconds("SELECT bn.add_rows('updated', %s)",
                                              hours(start, end), repeat=1)
        seconds["relearned"] += learn("relearned", end)
    rows = session.value(f"SELECT count(*) FROM ({hours(WEEKS[0], WEEKS[-1])}) r")
    rmse = {model: math.sqrt(total / rows) for model, total in squares.items()}
    bench.table("The last quarter of bikes", ["Model", "RMSE", "ms a week"],
                [[model, rmse[model], 1000 * seconds[model] / (len(WEEKS) - 1)] for model in rmse])
    bench.target("RMSE on the last quarter of bikes", rmse["frozen"], AtMost(90))
    bench.target("RMSE with add_rows, two thirds of the way from frozen to relearned",
                 rmse["updated"],
                 AtMost(round(rmse["frozen"] - 2 / 3 * (rmse["frozen"] - rmse["relearned"]), 1)))

"""The columns of `baleen features --observe 7d --horizon 60d --event event --numbers moves`, in
Polars and in DuckDB. Prints the seconds that they take.

usage: features.py polars|duckdb LOG.csv [OUT.csv]. Without OUT, the log is loaded before the clock
starts, with its users and events as dictionary codes.
"""

import sys
import time
from typing import Any

import duckdb
import polars as pl

TYPES = ["install", "login", "purchase", "round"]
DAY = 86400
OBSERVE, HORIZON, SESSION_GAP = 7 * DAY, 60 * DAY, 1800


def polars_moments(name: str, value: pl.Expr, at: pl.Expr) -> list[pl.Expr]:
    return [
        value.mean().alias(f"{name}_mean"),
        value.std(ddof=0).alias(f"{name}_deviation"),
        pl.corr(value, at).fill_nan(0).fill_null(0).alias(f"{name}_trend"),
    ]


def polars_gaps(name: str) -> list[pl.Expr]:
    """Over rows that each have a gap."""
    gap = pl.col("gap")
    return [
        gap.last().alias(f"{name}_last"),
        *polars_moments(name, gap, pl.col("t")),
        gap.median().alias(f"{name}_median"),
        gap.max().alias(f"{name}_largest"),
    ]


def with_polars(log: pl.LazyFrame) -> pl.LazyFrame:
    user, t, amount, moves, day = (pl.col(name) for name in ("user", "t", "amount", "moves", "day"))
    seconds = pl.col("time").dt.epoch("s")
    events = log.select(
        user, "event", moves, amount.fill_null(0), t=seconds - seconds.min().over("user")
    )
    labels = events.filter(t.is_between(OBSERVE, OBSERVE + HORIZON, "left") & (amount != 0))
    seen = events.filter(t < OBSERVE).sort("user", "t").with_columns(day=t // DAY + 1)
    is_new = (user != user.shift()).fill_null(True)
    seen = seen.with_columns(session=(is_new | (t.diff() > SESSION_GAP)).cum_sum()).cache()
    days = (
        seen.group_by("user", "day")
        .agg(moves.sum(), events=pl.len(), spend=amount.sum(), buys=(amount > 0).sum())
        .with_columns(bought=(pl.col("buys") > 0).cast(int), active=1)
    )
    recent = {"events": "events", "purchase_days": "bought", "spend": "spend"}
    by_day = days.group_by("user").agg(
        *(
            (pl.col(x) * (day > 7 - n).cast(int)).sum().alias(f"{name}_last_{n}d")
            for n in (1, 3)
            for name, x in recent.items()
        ),
        *(pl.col(x).sum().alias(name) for name, x in recent.items()),
        *(
            (pl.col(x) * (day == d).cast(int)).sum().alias(f"{x}_d{d}")
            for x in ("active", "spend", "moves")
            for d in range(1, 8)
        ),
        active_days=pl.len(),
        purchases=pl.col("buys").sum(),
    )
    by_event = seen.group_by("user").agg(
        recency=(OBSERVE - t.max()) / DAY,
        refunds=-amount.clip(upper_bound=0).sum(),
        moves_sum=moves.sum(),
        moves_largest=moves.max(),
        moves_last=moves.drop_nulls().last(),
    )
    bought = seen.filter(amount > 0).with_columns(age=(OBSERVE - t) / DAY)
    by_purchase = bought.group_by("user").agg(
        *(
            pl.col(x).get(-k, null_on_oob=True).alias(f"purchase_{x}_s{k}")
            for k in (1, 2, 3)
            for x in ("amount", "age")
        ),
        purchase_mean=amount.mean(),
        purchase_largest=amount.max(),
        first_purchase_age=pl.col("age").max(),
        purchase_recency=pl.col("age").min(),
    )
    by_purchase_day = (
        bought.group_by("user", "day", maintain_order=True)
        .agg(amount.sum())
        .group_by("user")
        .agg(
            day_spend_mean=amount.mean(),
            day_spend_largest=amount.max(),
            day_spend_last=amount.last(),
            repeat_spend_mean=amount.slice(1).mean(),
        )
    )
    sums = {
        "session_events": pl.len(),
        "session_spend": amount.sum(),
        "session_purchases": (amount > 0).sum(),
        "moves_per_session": moves.sum(),
        "session_length": (t.max() - t.min()) / DAY,
    } | {f"event_{kind}_per_session": (pl.col("event") == kind).sum() for kind in TYPES}
    sessions = (
        seen.group_by("session", maintain_order=True)
        .agg(user.first(), t.min(), end=t.max(), **sums)
        .cache()
    )
    by_session = sessions.group_by("user").agg(
        *(each for name in sums for each in polars_moments(name, pl.col(name), t)),
        *(pl.col(f"event_{kind}_per_session").sum().alias(f"event_{kind}_count") for kind in TYPES),
        sessions=pl.len(),
        playtime=pl.col("session_length").sum(),
    )
    gaps = {"session_gap": sessions.with_columns(gap=(t - pl.col("end").shift()) / DAY)} | {
        f"event_{kind}_gap": seen.filter(pl.col("event") == kind).with_columns(gap=t.diff() / DAY)
        for kind in TYPES
    }
    parts = [
        by_day,
        by_purchase,
        by_purchase_day,
        by_session,
        labels.group_by("user").agg(ltv=amount.sum()),
    ]
    parts += [
        rows.filter(~is_new).group_by("user").agg(polars_gaps(name)) for name, rows in gaps.items()
    ]
    for part in parts:
        by_event = by_event.join(part, on="user", how="left")
    return by_event.with_columns(pl.col("ltv", "^.*_trend$").fill_null(0))


def sql_moments(name: str, value: str, at: str) -> str:
    trend = f"corr({value}, {at})"
    return f"""avg({value}) {name}_mean, stddev_pop({value}) {name}_deviation,
        coalesce(if(isnan({trend}), 0, {trend}), 0) {name}_trend"""


def sql_gaps(name: str, gap: str, at: str) -> str:
    return f"""arg_max({gap}, {at}) {name}_last, {sql_moments(name, gap, at)},
        median({gap}) {name}_median, max({gap}) {name}_largest"""


def sql(log: str) -> str:
    recent = {"events": "events", "purchase_days": "(buys > 0)::int", "spend": "spend"}
    daily = {"active": "1", "spend": "spend", "moves": "moves"}
    sums = {
        "session_events": "count(*)",
        "session_spend": "sum(amount)",
        "session_purchases": "count_if(amount > 0)::int",
        "moves_per_session": "coalesce(sum(moves), 0)::double",
        "session_length": f"(max(t) - min(t)) / {DAY}",
    } | {f"event_{kind}_per_session": f"count_if(event = '{kind}')::int" for kind in TYPES}
    by_day = [
        f"sum(if(day > {7 - n}, {x}, 0)) {name}_last_{n}d"
        for n in (1, 3)
        for name, x in recent.items()
    ]
    by_day += [f"sum({x}) {name}" for name, x in recent.items()]
    by_day += [
        f"sum(if(day = {d}, {x}, 0)) {name}_d{d}" for name, x in daily.items() for d in range(1, 8)
    ]
    latest = [
        f"arg_max({x}, t, 3)[{k}] purchase_{x}_s{k}" for k in (1, 2, 3) for x in ("amount", "age")
    ]
    by_type = "".join(
        f"""left join (select "user", {sql_gaps(f"event_{kind}_gap", "gap", "t")}
            from seen where event = '{kind}' and gap is not null group by all) using ("user")"""
        for kind in TYPES
    )
    return f"""
    with log as materialized (
        select "user", event, moves, coalesce(amount, 0) amount, epoch_us("time") // 1000000 s
        from {log}),
    events as materialized (
        select "user", event, moves, amount, s - first t
        from log join (select "user", min(s) "first" from log group by all) using ("user")),
    marked as (
        select *, t // {DAY} + 1 "day", coalesce(t - lag(t) over w > {SESSION_GAP}, true) is_new,
            (t - lag(t) over (partition by "user", event order by t)) / {DAY} gap
        from events where t < {OBSERVE} window w as (partition by "user" order by t)),
    seen as materialized (
        select *, sum(is_new::int) over (partition by "user" order by t) "session" from marked),
    days as (
        select "user", day, count(*) events, sum(amount) spend, count_if(amount > 0)::int buys,
            coalesce(sum(moves), 0) moves from seen group by all),
    sessions as (
        select "user", min(t) "start", max(t) "end",
            {", ".join(f"{x} {name}" for name, x in sums.items())}
        from seen group by "user", session)
    select * exclude (ltv), coalesce(ltv, 0) ltv
    from (select "user", ({OBSERVE} - max(t)) / {DAY} recency, -sum(least(amount, 0)) refunds,
            coalesce(sum(moves), 0) moves_sum, max(moves) moves_largest,
            arg_max(moves, t) moves_last
        from seen group by all)
    join (select "user", {", ".join(by_day)}, count(*) active_days, sum(buys) purchases
        from days group by all) using ("user")
    join (select "user", count(*) sessions, sum(session_length) playtime,
            {", ".join(sql_moments(name, name, "start") for name in sums)},
            {", ".join(f"sum(event_{kind}_per_session) event_{kind}_count" for kind in TYPES)},
            {sql_gaps("session_gap", "gap", "start")}
        from (select *, (start - lag("end") over (partition by "user" order by start)) / {DAY} gap
            from sessions)
        group by all) using ("user")
    left join (select "user", avg(amount) purchase_mean, max(amount) purchase_largest,
            max(age) first_purchase_age, min(age) purchase_recency, {", ".join(latest)}
        from (select *, ({OBSERVE} - t) / {DAY} age from seen where amount > 0)
        group by all) using ("user")
    left join (select "user", avg(x) day_spend_mean, max(x) day_spend_largest,
            arg_max(x, day) day_spend_last,
            (sum(x) - arg_min(x, day)) / nullif(count(*) - 1, 0) repeat_spend_mean
        from (select "user", day, sum(amount) x from seen where amount > 0 group by all)
        group by all) using ("user")
    left join (select "user", sum(amount) ltv from events
        where amount != 0 and t >= {OBSERVE} and t < {OBSERVE + HORIZON}
        group by all) using ("user")
    {by_type}"""


def main() -> None:
    peer, path, *out = sys.argv[1:]
    kinds: dict[str, Any] = {
        "user": pl.Categorical,
        "event": pl.Categorical,
        "time": pl.Datetime("us"),
    }
    log = pl.scan_csv(
        path,
        schema_overrides=kinds | {"amount": pl.Float64, "moves": pl.Float64},
        infer_schema=False,
    )
    log = log.select("user", "time", "event", "amount", "moves")
    if not out:
        table = log.with_columns(pl.col("user").to_physical()).collect()
        log = table.lazy()
        if peer == "duckdb":
            duckdb.register("loaded", table.to_arrow())
            codes = f"event::text::enum{tuple(TYPES)} as event"
            duckdb.sql(f"create table held as select * replace ({codes}) from loaded")
    start = time.perf_counter()
    if peer == "polars":
        users = with_polars(log).collect()
        if out:
            users.write_csv(out[0])
    elif out:
        source = f"read_csv('{path}', types = {{'amount': 'double', 'moves': 'double'}})"
        duckdb.sql(f"copy ({sql(source)}) to '{out[0]}'")
    else:
        duckdb.sql(f"create table users as {sql('held')}")
    print(time.perf_counter() - start)


if __name__ == "__main__":
    main()

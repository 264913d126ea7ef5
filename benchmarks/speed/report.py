"""Prints figures, each with its target if it has one."""


def figure(
    label: str,
    value: float,
    unit: str = "",
    *,
    at_most: float | None = None,
    at_least: float | None = None,
) -> None:
    verdict = ""
    if at_most is not None:
        verdict = f"at most {at_most:g}: {'met' if value <= at_most else 'MISSED'}"
    if at_least is not None:
        verdict = f"at least {at_least:g}: {'met' if value >= at_least else 'MISSED'}"
    number = f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
    print(f"  {label:54}{number:>9} {unit:16} {verdict}".rstrip(), flush=True)


def heading(text: str) -> None:
    print(text, flush=True)

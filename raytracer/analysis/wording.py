"""Figures as reports write them."""


def percent(share: float | None, signed: bool = False) -> str:
    """To two figures, and never in powers of ten."""
    if share is None:
        return "–"
    size = float(f"{abs(share) * 100:.2g}")
    if size < 5e-6:
        return "0%"
    places = next((places for places in range(5) if size >= 10 ** (1 - places)), 5)
    return f"{share * 100:{'+' if signed else ''}.{places}f}%".replace("-", "−")

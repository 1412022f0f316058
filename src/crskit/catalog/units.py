"""Currencies and units. Pint knows the units, and is loaded only when one has to be converted."""

import re
from functools import cache, lru_cache
from typing import Any

_CURRENCIES = {
    "USD": "$, us$, dollar, buck",
    "EUR": "€, euro",
    "GBP": "£, quid, sterling",
    "JPY": "¥, yen",
    "INR": "₹, rs, rs., rupee",
    "QAR": "qr, riyal, rial",
    "AED": "dirham",
    "CHF": "franc",
    "CAD": "c$, ca$",
    "AUD": "a$, au$",
    "BRL": "r$, reais",
    "SEK": "kr, kr., krona, kronor",
    "KRW": "₩",
    "TRY": "₺, lira",
    "RUB": "₽, rouble, ruble",
    "PLN": "zł, zloty",
    "IDR": "rp, rp., rupiah",
    "MYR": "rm, ringgit",
    "CZK": "kč",
    "RON": "lei",
    "PHP": "₱",
    "VND": "₫",
    "THB": "฿, baht",
    "ILS": "₪",
    "UAH": "₴, грн",
    "NGN": "₦",
}
_KNOWN_ONLY_BY_CODE = "CNY NZD SGD HKD MXN ZAR NOK DKK SAR HUF BGN ISK ARS CLP COP TWD EGP KES PKR KWD"
_CURRENCY_OF = {word: code for code, words in _CURRENCIES.items() for word in (code.lower(), *words.split(", "))}
_CURRENCY_OF |= {code.lower(): code for code in _KNOWN_ONLY_BY_CODE.split()}
_SIGNS = {"USD": "$", "EUR": "€", "GBP": "£", "JPY": "¥", "INR": "₹"}
# What people call by the same word: "dollars" in a Canadian shop are its own.
_NAMESAKES = ({"USD", "CAD", "AUD", "NZD", "SGD", "HKD", "MXN"}, {"SEK", "NOK", "DKK"}, {"QAR", "SAR"}, {"JPY", "CNY"})
# Pint would also take "a", "are" and "gb" (the gilbert) for units, so only these spellings are passed to it.
_UNITS = {
    "gram": "g, gr, gram, gramme",
    "kilogram": "kg, kilo, kilogram",
    "milligram": "mg",
    "pound": "lb, pound",
    "ounce": "oz, ounce",
    "metric_ton": "t, ton, tonne",
    "millimeter": "mm, millimeter, millimetre",
    "centimeter": "cm, centimeter, centimetre",
    "meter": "m, meter, metre",
    "kilometer": "km, kilometer, kilometre",
    "inch": 'in, inch, inche, ", ”, ″',
    "foot": "ft, foot, feet",
    "mile": "mi, mile",
    "milliliter": "ml, cc, milliliter, millilitre",
    "centiliter": "cl",
    "liter": "l, liter, litre, ltr",
    "gallon": "gal, gallon",
    "quart": "qt, quart",
    "fluid_ounce": "fl oz, floz",
    "second": "s, sec, second",
    "minute": "min, minute",
    "hour": "h, hr, hour",
    "day": "day",
    "week": "week",
    "month": "month",
    "mebibyte": "mb, megabyte",
    "gibibyte": "gb, gig, gigabyte",
    "tebibyte": "tb, terabyte",
    "watt": "w, watt",
    "kilowatt": "kw, kilowatt",
    "horsepower": "hp, bhp, horsepower, horse",
    "watt_hour": "wh",
    "kilowatt_hour": "kwh",
    "milliampere_hour": "mah",
    "volt": "v, volt",
    "hertz": "hz",
    "gigahertz": "ghz",
    "mile / hour": "mph",
    "kilometer / hour": "km/h, kph, kmh",
    "mile / gallon": "mpg",
    "kilometer / liter": "km/l, kmpl",
    "centiliter / kilometer": "l/100km, l/100 km, liters per 100km, litres per 100km, litres per 100 km",
    "meter ** 2": "m2, m², sqm, square meter, square metre",
    "foot ** 2": "sqft, sq ft, square foot, square feet",
    "percent": "%, percent, per cent",
}
_UNIT_OF = {word: unit for unit, words in _UNITS.items() for word in (unit, *words.split(", "))}
UNIT_WORDS = "|".join(map(re.escape, sorted(_UNIT_OF | _CURRENCY_OF, key=len, reverse=True)))


def _look_up(table: dict[str, str], word: str) -> str:
    word = word.lower().strip()
    return table.get(word) or table.get(word.removesuffix(".").removesuffix("s"), "")


def currency_of(word: str) -> str:
    return _look_up(_CURRENCY_OF, word)


def unit_of(word: str) -> str:
    return _look_up(_UNIT_OF, word)


def is_unit(word: str) -> bool:
    return bool(unit_of(word) or currency_of(word))


def convert(value: float, source: str, target: str) -> float | None:
    """None if the two do not measure the same thing. We know no exchange rates."""
    currencies = {currency_of(source), currency_of(target)}
    if source.lower().rstrip("s") == target.lower().rstrip("s") or any(currencies <= group for group in _NAMESAKES):
        return value
    if any(currencies):
        return value if len(currencies) == 1 else None
    if not (unit_of(source) and unit_of(target)) or not (factor := _factor(unit_of(source), unit_of(target))):
        return None
    # Fuel is given both as distance by volume and the other way up.
    return float(f"{value * factor if factor > 0 else -factor / (value or 1e-9):.9g}")


@lru_cache(maxsize=1024)
def _factor(source: str, target: str) -> float | None:
    """Negative where one unit is the inverse of the other."""
    if source == target:
        return 1.0
    one, other = _registry().Quantity(1.0, source), _registry().Unit(target)
    if ("byte" in source) != ("byte" in target):
        return None
    if one.is_compatible_with(other):
        return float(one.to(other).magnitude)
    is_inverse = "/" in source and (1 / one).is_compatible_with(other)
    return -float((1 / one).to(other).magnitude) if is_inverse else None


@cache
def _registry() -> Any:
    import pint

    return pint.UnitRegistry()


def amount(value: float, unit: str = "", is_money: bool = False) -> str:
    """As a reply writes it: "$64", "$19.50", "1.3 kg"."""
    if is_money or currency_of(unit):
        digits = f"{value:,.2f}".removesuffix(".00")
    else:
        digits = f"{round(value, 3) or value:,.10g}"
    if unit in _SIGNS:
        return _SIGNS[unit] + digits
    return digits + unit if unit in ("", "%") else f"{digits} {unit}"

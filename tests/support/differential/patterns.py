"""Random date patterns, regular expressions and replacements, each with text that nearly fits it."""

import calendar
import re

DATE_LETTERS = "GyYMLwWDdFEuaHkKhmsS"
SEPARATORS = ["", "", "-", "-", " ", ":", "/", ".", "'T'", "''", "' o''clock '"]
COMMON_DATES = [
    *["yyyy-MM-dd'T'HH:mm:ss.SSSXXX", "yyyy-MM-dd'T'HH:mm:ss.SSSSSS'Z'", "yyyyMMddHHmmss", "dd/MMM/yyyy:HH:mm:ss Z"],
    *["EEE, d MMM yyyy HH:mm:ss z", "EEE MMM dd HH:mm:ss zzz yyyy", "M/d/yy h:mm a", "YYYY-MM-dd", "YYYY-'W'ww-u"],
    *["yyyy.DDD", "yyMMdd", "MMMM d, yyyy G", "YYYY-MM-dd HH:mm:ss"],
]
ZONES = ["+0130", "-0800", "GMT", "GMT+1:30", "GMT-08:00", "UTC", "PST", "PDT", "CEST", "EST", "utc", "Z", "+2500"]
LIMITS = {"M": 12, "L": 12, "w": 53, "W": 5, "D": 366, "d": 31, "F": 5, "u": 7, "H": 23, "k": 24, "K": 11, "h": 12}

# Each piece of a regular expression, with some characters that it matches.
ATOMS = {
    **{letter: letter for letter in "abAB1_-"},
    **{".": "a.1", r"\.": ".", r"\-": "-", r"\d": "12", r"\D": "a-", r"\w": "a_1", r"\W": "-.", r"\S": "b"},
    **{"[ab]": "ab", "[^.]": "a1-", "[a-z]": "ab", "[^a-z]": "A1", "[a-]": "a-", "[-.]": "-.", r"[\w.-]": "a.-"},
    **{r"[\w-.]": "a.-", "[a-c&&[^b]]": "ac", "[a[1-2]]": "a2", "[]a]": "a", "[^a[b]]": "1", "[--1]": "-.1"},
    **{r"\p{Alpha}": "aB", r"\P{Digit}": "a", r"\p{Lower}": "a", r"\p{Upper}": "A", r"\p{Punct}": "._", r"\p{Lu}": "B"},
    **{r"[\p{Digit}_]": "1_", r"\Q.\E": ".", r"\x61": "a", r"\u0062": "b", "[[:alpha:]]": "a", r"\P{Lower}": "Aa"},
}
ZERO_WIDTH = [
    "^",
    "$",
    r"\b",
    r"\B",
    r"\A",
    r"\z",
    r"\Z",
    "(?i)",
    "(?-i)",
    "(?s)",
    "(?=a)",
    "(?!b)",
    "(?<=a)",
    "(?<!1)",
]
ODDITIES = [
    r"\1",
    r"\k<n0>",
    "{",
    "}",
    "]",
    "(",
    ")",
    "*",
    r"\h",
    r"\G",
    "(?x)",
    "(?P<p>a)",
    "(?<a_b>a)",
    "a{2,1}",
    "\\",
]
QUANTIFIERS = {"": (1, 1), "?": (0, 1), "*": (0, 3), "+": (1, 3), "{2}": (2, 2), "{1,2}": (1, 2), "{0,}": (0, 2)}


def date_pattern(rng):
    if rng.random() < 0.25:
        return rng.choice(COMMON_DATES)
    letters = rng.sample(
        rng.choice([DATE_LETTERS + rng.choice("zZX"), "yMdHmsS", "yMdhamZE", "YwuEHX"]), rng.randint(1, 6)
    )
    pattern = "".join(letter * rng.choice([1, 2, 2, 3, 4]) + rng.choice(SEPARATORS) for letter in letters)
    return pattern.strip() + rng.choices(["", "T", "'"], [50, 1, 1])[0]


def date_pattern_with_texts(rng):
    pattern = date_pattern(rng)

    def piece(match):
        if match[1]:
            return rng.choices(["", " ", "x"], [60, 2, 0.5])[0] + _date_field(rng, match[1], len(match[0]))
        return "'" if match[0] == "''" else match[0][1:-1].replace("''", "'")

    texts = [re.sub(r"''|'(?:[^']|'')*'|([a-zA-Z])\1*", piece, pattern) for _ in range(8)]
    return pattern, [rng.choices([text, text + " more", text[:-1]], [10, 1, 1])[0] for text in texts]


def _date_field(rng, letter, width):
    def name(names):
        word = rng.choice(names)
        return rng.choice([word, word[:3], word[:3].upper()])

    match letter:
        case "G":
            return rng.choice(["AD", "AD", "BC", "ad", "Anno Domini"])
        case "M" | "L" if width > 2:
            return name(calendar.month_name[1:])
        case "E":
            return name(calendar.day_name[:])
        case "a":
            return rng.choice(["AM", "PM", "pm"])
        case "z" | "Z":
            return rng.choice(ZONES)
        case "X":
            return rng.choice(["Z", "+01", "-0830", "+05:45", "-00:30"])
        case "y" | "Y":
            # Left out: 1900 to 1946, when Java gives `CET` the offsets of Paris.
            return rng.choice([str(rng.randint(1947, 2100))] * 4 + [f"{rng.randint(0, 30):02}", "99", "5", "1582"])
    limit = LIMITS.get(letter, 999 if letter == "S" else 59)
    number = rng.choices([rng.randint(1, limit), limit, 0, rng.randint(limit, 3 * limit), -1], [20, 2, 2, 2, 1])[0]
    return f"{number:0{width}}"


def regex_with_topics(rng):
    regex, sample = _alternatives(rng, depth=2, names=[])
    topics = [sample() for _ in range(6)] + [sample().swapcase(), sample() + "a", sample()[1:]]
    # Nested repeats take time that is exponential in the length.
    return regex, [topic[:10] or "a" for topic in topics]


def _alternatives(rng, depth, names):
    """A regular expression, and a function that gives text which it is likely to match."""
    branches = [[_repeated(rng, depth, names) for _ in range(rng.randint(1, 3))] for _ in range(rng.choice([1, 1, 2]))]
    regex = "|".join("".join(text for text, _ in branch) for branch in branches)
    return regex, lambda: "".join(sample() for _, sample in rng.choice(branches))


def _repeated(rng, depth, names):
    chance = rng.random()
    if chance < 0.1:
        return rng.choice(ODDITIES if chance < 0.015 else ZERO_WIDTH), str
    if chance < 0.45 and depth > 0:
        opening = rng.choices(["(", "(?:", "(?i:", "(?>", f"(?<n{len(names)}>"], [8, 2, 2, 1, 2])[0]
        names += [opening] if "<" in opening else []
        inner, sample = _alternatives(rng, depth - 1, names)
        text = f"{opening}{inner})"
    else:
        text = rng.choice(list(ATOMS))
        sample = lambda: rng.choice(ATOMS[text])  # noqa: E731
    quantifier = rng.choice([*QUANTIFIERS, *[""] * 7])
    mood = rng.choices(["", "?", "+"], [10, 3, 1])[0] if quantifier else ""
    return text + quantifier + mood, lambda: "".join(sample() for _ in range(rng.randint(*QUANTIFIERS[quantifier])))


def replacement(rng, regex):
    groups = [f"${number}" for number in range(len(re.findall(r"\((?!\?)", regex)) + 1)]
    groups += [f"${{{name}}}" for name in re.findall(r"<(n\d+)>", regex)]
    pieces = [
        *groups * 4,
        *["x", "-", "_", "0", "1", r"\$", r"\\", r"\n", "{"] * 2,
        rng.choice(["$", "$9", "${no}", "x"]),
    ]
    return "".join(rng.choices(pieces, k=rng.randint(1, 4)))

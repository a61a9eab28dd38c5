"""The paths through the driver, and which of them a kernel takes."""

from __future__ import annotations

from dataclasses import dataclass
from random import Random

FIELDS = {
    # With loops in the lanes, another vectoriser is at work.
    "lanes": ("items", "items", "vectors", "loops"),
    "axis": ("0", "1", "2"),
    "bits": ("256", "512", "512"),
    "registers": ("1", "2", "4"),
    "rows": ("1", "2", "4"),
    "strip": ("0", "4", "32"),
    "blocks": ("no", "yes"),
}


@dataclass(frozen=True)
class Setup:
    environment: dict[str, str]
    # How often each launch is made.
    rounds: int = 1
    # How many of the launches are made, if not all.
    launches: int | None = None


NAMED = {
    "baseline": Setup({"GANTRY_TIER": "baseline"}),
    "default": Setup({}),
    # Long enough for tuned code to replace baseline code, and for a slow kernel's tuner to start.
    "hot": Setup({}, rounds=1000, launches=1),
    "eager": Setup({"GANTRY_TUNING": "eager"}, rounds=12, launches=1),
}
TIERS = ("cranelift", "avx2", "avx512")
SCHEDULES = ("estimated", "scalar", "x1", "x2", "x4", "tiled", "lockstep")
USUAL_PATHS = [*NAMED, *(f"{tier}:{it}" for tier in (*TIERS, "audit") for it in SCHEDULES)]


def checked(path: str) -> str:
    tier, _, schedule = path.partition(":")
    fields = (field.partition("=") for field in schedule.split(","))
    is_spelt_out = all(value in FIELDS.get(name, ()) for name, _, value in fields)
    if path in ("all", *USUAL_PATHS) or (tier in (*TIERS, "audit") and is_spelt_out):
        return path
    raise ValueError(path)


def setup(path: str) -> Setup:
    """A path has a name, or is TIER:SCHEDULE or audit:SCHEDULE."""
    tier, _, schedule = path.partition(":")
    if not schedule:
        return NAMED[path]
    if tier == "audit":
        audited = {"GANTRY_TIER": TIERS[-1], "GANTRY_STYLE": schedule, "GANTRY_AUDIT": "1"}
        return Setup(audited, launches=1)
    return Setup({"GANTRY_TIER": tier, "GANTRY_STYLE": schedule})


def _schedule(random: Random) -> str:
    fixed = [name for name in FIELDS if random.random() < 0.7]
    return ",".join(f"{name}={random.choice(FIELDS[name])}" for name in fixed) or "estimated"


def draw(random: Random) -> list[str]:
    """Baseline code, a forced schedule, another under the audit, and often the driver's choice."""
    tier = random.choice(TIERS)
    own = random.choices(("eager", "hot", "default"), weights=(6, 1, 3), k=random.getrandbits(1))
    return ["baseline", f"{tier}:{_schedule(random)}", f"audit:{_schedule(random)}", *own]

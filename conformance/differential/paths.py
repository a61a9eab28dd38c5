"""The paths through the driver, and which of them a kernel takes."""

from __future__ import annotations

from dataclasses import dataclass
from random import Random

STYLES = ("estimated", "scalar", "x1", "x2", "x4", "tiled", "lockstep")


@dataclass(frozen=True)
class Setup:
    environment: dict[str, str]
    # How often each launch is made.
    rounds: int = 1
    # How many of the launches are made, if not all.
    launches: int | None = None


def _forced(tier: str, style: str) -> dict[str, str]:
    return {"GANTRY_TIER": tier, "GANTRY_STYLE": style}


PATHS = {
    "baseline": Setup({"GANTRY_TIER": "baseline"}),
    **{f"{tier}:{it}": Setup(_forced(tier, it)) for tier in ("cranelift", "avx2") for it in STYLES},
    **{
        f"audit:{it}": Setup(_forced("avx2", it) | {"GANTRY_AUDIT": "1"}, launches=1)
        for it in STYLES
    },
    "default": Setup({}),
    # Long enough for tuned code to replace baseline code, and for a slow kernel's contest to start.
    "hot": Setup({}, rounds=1000, launches=1),
    "eager": Setup({"GANTRY_TUNING": "eager"}, rounds=12, launches=1),
}


def draw(random: Random) -> list[str]:
    """Baseline code, a forced style, another under the audit, and often the driver's choice."""
    # The scalar style has a vectoriser of its own, for inner loops.
    forced, audited = random.choices((*STYLES, "scalar", "scalar"), k=2)
    tier = random.choice(("cranelift", "avx2", "avx2"))
    own = random.choices(("eager", "hot", "default"), weights=(6, 1, 3), k=random.getrandbits(1))
    return ["baseline", f"{tier}:{forced}", f"audit:{audited}", *own]

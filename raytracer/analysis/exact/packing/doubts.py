"""Why a pixel may have no exact answer."""

from raytracer.analysis.exact.records import (
    COINCIDENT,
    DETAILED_LIGHT,
    NEAR_OPTICS,
    NO_HEADING,
    TOO_INTRICATE,
    UNSETTLED,
)


class Doubts:
    """Reasons, by the numbers that kernels know them by."""

    def __init__(self) -> None:
        self.reasons = {
            TOO_INTRICATE: "too many edges cross the pixel, or a light as it sees that",
            COINCIDENT: "two surfaces of different materials lie in one plane",
            NO_HEADING: "a normal map or an anisotropic BRDF lies on a mesh without texture coordinates or `north`",
            DETAILED_LIGHT: "the picture on a light has too much detail; one of 128 × 128 texels would do",
            NEAR_OPTICS: "light may come by way of a mirror or a glass",
            UNSETTLED: (
                "the pixel holds too much fine detail, of maps or highlights; a larger picture has less in each"
            ),
        }
        self._numbers: dict[str, int] = {}

    def number(self, reason: str) -> int:
        """0 for no reason."""
        if reason and reason not in self._numbers:
            self._numbers[reason] = len(self.reasons) + 1
            self.reasons[self._numbers[reason]] = reason
        return self._numbers.get(reason, 0)

"""The one entry for all of learning's kernels."""

from rayjit.entry import entry
from rayjit.language import view
from raytracer.learning.dealing import Dealing, deal
from raytracer.learning.linking import Linking, LinkingSpace, expose, link
from raytracer.learning.splitting import Splitting, split_into_regions

SPLIT, DEAL, EXPOSE, LINK = range(4)


@entry
def learning_kernel(order: int, job: int, space: int) -> None:
    if order == SPLIT:
        split_into_regions(view(Splitting, job))
    elif order == DEAL:
        deal(view(Dealing, job))
    elif order == EXPOSE:
        expose(view(Linking, job), view(LinkingSpace, space))
    else:
        link(view(Linking, job), view(LinkingSpace, space))

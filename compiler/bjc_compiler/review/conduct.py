"""Holds the reviews of one compile."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager

from bjc_base.errors import BjcError, Diagnostic
from bjc_base.masking import Masker
from bjc_compiler.drafting.plan import JudgePlan
from bjc_compiler.drafting.samples import Samples
from bjc_compiler.review.server import review_in_browser
from bjc_compiler.review.session import Review
from bjc_compiler.review.terminal import review_in_terminal
from bjc_grammar import ir

_RESUME = "run the same command to go on from your answers"


@contextmanager
def reviewed(
    plans: Sequence[JudgePlan], samples: Samples, mask: Sequence[str], *, web: bool
) -> Iterator[list[ir.Judge]]:
    """Gives each plan's confirmed judge. The answers are kept until the block, which writes them, has ended well."""
    reviews = [Review(plan, samples, Masker(mask)) for plan in plans]
    for review in reviews:
        review.plan.text(review.plan.judge)  # What cannot be written is refused before anyone reviews it.
    with ExitStack() as pages:  # Each page stays open, to be told whether its judge was written.
        for review in reviews:
            try:
                confirmed = pages.enter_context(review_in_browser(review)) if web else review_in_terminal(review)
            except (KeyboardInterrupt, EOFError):
                print(file=sys.stderr)
                confirmed = False
            if not confirmed:
                saved = review.saved
                hint = f"your answers could not be saved in {saved.path.parent}" if saved.failed else _RESUME
                raise BjcError(Diagnostic("the review was stopped, so nothing was written", hint=hint, severity="note"))
        yield [review.confirm() for review in reviews]
    for review in reviews:
        review.forget()

"""What is left of a text once it is masked: the floor of a study, and the input of its causal models."""

from maskwright.config.model import ModelSettings
from maskwright.eval.study.plan import Mode, Plan
from maskwright.model.entities import EntityFinder
from maskwright.model.loading import load_tokenizer
from maskwright.model.replacements import Replacements
from maskwright.model.vocabulary import Vocabulary
from maskwright.result import Edit
from maskwright.rewrite.masking import choose_units
from maskwright.rewrite.sources import Sources, StandIns
from maskwright.text.seeds import text_key
from maskwright.text.splice import apply_edits


class Corruption:
    """It draws the masks that `rewrite` draws with the study's first masked model, and needs only its tokenizer."""

    def __init__(self, plan: Plan, model: ModelSettings) -> None:
        tokenizer = load_tokenizer(model.model, model.trust_remote_code)
        vocabulary = Vocabulary(tokenizer, len(tokenizer))
        self.token_ranges, self._seed, self._sources = vocabulary.token_ranges, plan.seed, {}
        can_write = Replacements(vocabulary).can_write
        for mode in plan.modes:
            settings = plan.settings(mode)
            name = settings.entity_model
            find_entities = EntityFinder(name, model.device, model.trust_remote_code).find if name else None
            self._sources[mode] = Sources(settings, StandIns(settings), self.token_ranges, can_write, find_entities)

    def kept(self, text: str, mode: Mode, variant: int = 0) -> str:
        """The text without what is masked, and with no sign of where that stood."""
        sources = self._sources[mode]
        units = sources.source(sources.prepare([(text, ())])[0], variant).units
        masked = choose_units(units, mode.rate, text_key(self._seed, text, variant))
        return " ".join(apply_edits(text, [Edit(unit.start, unit.end, "", "") for unit in masked]).split())

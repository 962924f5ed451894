from glyphaudit.tracing.labels.lexicon import Lexicon, words

__all__ = ["Lexicon", "words"]

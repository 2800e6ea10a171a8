"""YAML that kubectl reads back as it was meant."""

import re

import yaml

_WORD = re.compile(r"([A-Za-z/]|--)[-\w/.:=@]*[\w/]", re.ASCII)


class _Dumper(yaml.CSafeDumper):
    def ignore_aliases(self, data: object) -> bool:
        return True


def _text(dumper: _Dumper, text: str) -> yaml.ScalarNode:
    """PyYAML would leave y, n and 1e3 bare, which Kubernetes takes for booleans and a number."""
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, None if _WORD.fullmatch(text) else '"')


_Dumper.add_representer(str, _text)


def to_yaml(*documents: object) -> str:
    return yaml.dump_all(documents, Dumper=_Dumper, sort_keys=False, width=1 << 20)

"""The DBpedia and ConceptNet extracts that work on ReDial uses, as triples."""

import collections
import hashlib
import io
import pickle
from typing import Any

from ..checkpoint.saving import PathLike
from ..errors import DataError
from ..models.apcr.graph import Triple, item_node
from .archive import file_lines
from .download import Upstream, located
from .mentions import dbpedia_name

_KGSF = "https://raw.githubusercontent.com/Lancelot39/KGSF/a10c02cf31dd70d55e972c9ad046df16886f88e1/data"
SUBGRAPH = Upstream(f"{_KGSF}/subkg.pkl", "843aebff87af71a595789bc4d25929a8f584299644d93f3bb6fe40cacaaca72b")
NODES = Upstream(f"{_KGSF}/entity2entityId.pkl", "ec3ac62ad968a130bc902747ca505f63c142e417b5205887be80955a16163483")
FILM_URIS = Upstream(f"{_KGSF}/id2entity.pkl", "415231d92dfdd4692f16812d7c4fcb58fea880291a3c952ec1f55f8e50cf07b9")
CONCEPTNET = Upstream(
    "https://raw.githubusercontent.com/ShupeiLi/KGSF/bc706b4c908b3561018d1ed7775ccda778c5f35e"
    "/conceptnet_one_hop_edges.txt",
    "dfd5c8f9eb8cf05d6633edffc985f8215f8be1796cad3722cda53c5ac7058180",
)
# The files number their relations; these are the ones whose contents show what they are.
_RELATION_NAMES = {68: "star", 113: "producer", 121: "director", 124: "writer"}


class _ContainerUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        allowed = {("collections", "defaultdict"): collections.defaultdict, ("builtins", "list"): list}
        if (module, name) not in allowed:
            raise DataError(f"The pickle asks for {module}.{name}, which could run code; it was not loaded.")
        return allowed[module, name]


def _unpickle(upstream: Upstream, folder: PathLike | None) -> Any:
    with located(upstream, folder, "load_dbpedia(folder), or put it in the --data folder") as path:
        data = path.read_bytes()
    if hashlib.sha256(data).hexdigest() != upstream.sha256:
        raise DataError(f"{path} does not have the SHA-256 of {upstream.url}. No other pickle is opened.")
    return _ContainerUnpickler(io.BytesIO(data)).load()


def load_linked_ids(folder: PathLike | None = None) -> set[str]:
    """The ReDial ids of the films that have a DBpedia URI: the targets of the `linked` protocol."""
    return {str(item_id) for item_id, uri in _unpickle(FILM_URIS, folder).items() if uri}


def load_dbpedia(folder: PathLike | None = None) -> list[Triple]:
    """The triples of KGSF's DBpedia subgraph. Films are `@<ReDial id>`, and the rest plain names.

    Args:
        folder: Holds KGSF's three pickles. With none, they are downloaded.
    """
    nodes = _unpickle(NODES, folder)
    names = {node: dbpedia_name(str(uri)).lstrip("@") for uri, node in nodes.items()}
    names.update({nodes[uri or film]: item_node(str(film)) for film, uri in _unpickle(FILM_URIS, folder).items()})
    return [
        (names[head], _RELATION_NAMES.get(relation, f"dbpedia_{relation}"), names[tail])
        for head, edges in _unpickle(SUBGRAPH, folder).items()
        for relation, tail in edges
        if head != tail
    ]


def load_conceptnet(path: PathLike | None = None) -> list[Triple]:
    """The word graph's triples.

    Args:
        path: A file of `relation<TAB>head<TAB>tail` lines, or the folder that holds it. With none, it is downloaded.
    """
    with located(CONCEPTNET, path, "load_conceptnet(path), or put it in the --data folder") as file:
        lines = file_lines(file)
    triples = []
    for place, line in lines:
        fields = [field.strip(' "') for field in line.split("\t")]
        if len(fields) != 3 or not all(fields):
            raise DataError(f"{place}: expected a relation, a head and a tail, separated by tabs.")
        triples.append((fields[1], fields[0], fields[2]))
    return triples

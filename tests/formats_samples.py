"""A small valid file of every format, and helpers to read text as a file."""

import json

from rdkit import Chem

from graphstore.formats.options import ReadOptions
from graphstore.formats.reading import Reading


def sd_record(smiles, title, **fields):
    block = Chem.MolToMolBlock(Chem.MolFromSmiles(smiles))
    return title + block + "".join(f"> <{k}>\n{v}\n\n" for k, v in fields.items()) + "$$$$\n"


NODE_LINK = {
    "graph": {"name": "café"},
    "nodes": [{"id": "a", "label": "C"}, {"id": "b", "label": "O"}, {"id": "c", "label": "C"}],
    "edges": [
        {"source": "a", "target": "b", "label": 2},
        {"source": "a", "target": "c", "label": 1},
    ],
}
# These all hold that graph.
GRAPH_FILES = {
    "g.gspan": "t # café\nv a C\nv b O\nv c C\ne a b 2\ne a c 1\n",
    "g.json": json.dumps(NODE_LINK, indent=1),
    "g.jsonl": json.dumps(NODE_LINK) + "\n",
    "g.csv": "graph,source,target,label,source_label,target_label\n"
    "café,a,b,2,C,O\ncafé,a,c,1,C,C\n",
    "g.gml": 'graph [\n name "caf&#233;"\n node [ id 0 label "a" element "C" ]\n'
    ' node [ id 1 label "b" element "O" ]\n node [ id 2 label "c" element "C" ]\n'
    " edge [ source 0 target 1 bond 2 ]\n edge [ source 0 target 2 bond 1.0 ]\n]\n",
    "g.graphml": """<graphml xmlns="http://graphml.graphdrawing.org/xmlns">
<key id="v" for="node" attr.name="label" attr.type="string"><default>C</default></key>
<key id="e" for="edge" attr.name="label" attr.type="int"/>
<graph id="café" edgedefault="undirected">
<node id="a"/><node id="b"><data key="v">O</data></node><node id="c"/>
<edge source="a" target="b"><data key="e">2</data></edge>
<edge source="a" target="c"><data key="e">1</data></edge>
</graph></graphml>
""",
}
# These all hold the hairpin ((...)).
RNA_FILES = {
    "r.dbn": ">hp\nGGAAACC\n((...)) ( -1.20)\n",
    "r.ct": "7 ENERGY = -1.2 hp\n1 G 0 2 7 1\n2 G 1 3 6 2\n3 A 2 4 0 3\n4 A 3 5 0 4\n"
    "5 A 4 6 0 5\n6 C 5 7 2 6\n7 C 6 0 1 7\n",
    "r.bpseq": "1 G 7\n2 G 6\n3 A 0\n4 A 0\n5 A 0\n6 C 2\n7 C 1\n",
    "r.sto": "# STOCKHOLM 1.0\nhp GG-AAA\n#=GC SS_cons <<<...\n\nhp -CC\n#=GC SS_cons >>>\n//\n",
}
# These all hold ethanol and pyrrole.
MOLECULE_FILES = {
    "m.csv": 'name,smiles,pIC50\nethanol,CCO,5.25\n"pyrrole",c1cc[nH]c1,7\n',
    "m.tsv": "SMILES\tName\nCCO\tethanol\nc1cc[nH]c1\tpyrrole\n",
    "m.smi": "CCO ethanol\nc1cc[nH]c1 pyrrole\n",
    "m.sdf": sd_record("CCO", "ethanol", pIC50=5.25) + sd_record("c1cc[nH]c1", "pyrrole"),
}
FILES = GRAPH_FILES | RNA_FILES | MOLECULE_FILES
TU_FILES = {
    "T_A.txt": "1, 2\n2, 1\n3, 4\n4, 3\n",
    "T_graph_indicator.txt": "1\n1\n2\n2\n",
    "T_node_labels.txt": "5, 0\n6, 0\n7, 1\n8, 1\n",
    "T_edge_labels.txt": "0\n0\n1\n1\n",
    "T_graph_labels.txt": "1\n-1\n",
}


def write(folder, name, content):
    path = folder / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def read(source, **options):
    return list(Reading(source, ReadOptions(**options)))


def notes(source, **options):
    reading = Reading(source, ReadOptions(**options))
    list(reading)
    return " ".join(reading.notes)


def essence(records):
    """All but where the records come from."""
    return [(r.name, r.class_name, r.kind, r.text, r.properties, r.graph) for r in records]

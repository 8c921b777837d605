"""What several test files need: tiny local models, a small table, a local server, and the command."""

import html
import http.server
import re
import string
import subprocess
import sys
import threading
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).parent.parent
SHARED = ROOT.parent / "shared" / "data"
COMMAND = [sys.executable, "-m", "blmlib"]

HEADER = ["ID", "Sent_1", "Sent_2", "Answer_1", "Answer_2", "Answer_value_1", "Answer_value_2"]
HEADER += ["Answer_label_1", "Answer_label_2"]
ROWS = [
    ["a", "L’été, déjà, s'achève.", "NA", "Il dit « œuf ».", "null", "True", "False", "True", "coordination"],
    ["b", 'Elle dit "oui"; il part.', "007", "Ça va mal.", "Ça va.", "False", "True", "mine", "True"],
]


def delimited(rows, delimiter=","):
    def cell(text):
        return '"' + text.replace('"', '""') + '"' if delimiter in text or '"' in text else text

    return "".join(delimiter.join(map(cell, row)) + "\n" for row in rows)


def tiny_model(folder, family, seed=0, head="AutoModel", **settings):
    """A random model of width 48 with three layers, and a tokenizer that splits words into letters."""
    import torch
    import transformers
    from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors

    letters = string.ascii_lowercase + string.digits + string.punctuation
    words = ["le", "la", "les", "de", "du", "des", "et", "que", "sur", "dans", "the", "was"]
    vocabulary = ["[CLS]", "[PAD]", "[SEP]", "[UNK]", "[MASK]", *letters, *(f"##{c}" for c in letters), *words]
    core = Tokenizer(models.WordPiece({token: n for n, token in enumerate(vocabulary)}, unk_token="[UNK]"))
    core.normalizer, core.pre_tokenizer = normalizers.BertNormalizer(), pre_tokenizers.BertPreTokenizer()
    special = {"unk_token": "[UNK]"}
    if family != "gpt2":  # which has no padding token and adds nothing
        core.post_processor = processors.TemplateProcessing("[CLS] $A [SEP]", None, [("[CLS]", 0), ("[SEP]", 2)])
        special |= {"pad_token": "[PAD]", "mask_token": "[MASK]", "cls_token": "[CLS]", "sep_token": "[SEP]"}
    transformers.PreTrainedTokenizerFast(tokenizer_object=core, **special).save_pretrained(folder)
    sizes = {"hidden_size": 48, "num_hidden_layers": 3, "num_attention_heads": 4, "max_position_embeddings": 160}
    sizes |= {
        "gpt2": {"bos_token_id": 0, "eos_token_id": 2},
        "distilbert": {"hidden_dim": 64},
        "electra": {"embedding_size": 16, "intermediate_size": 64},
        "bart": {"decoder_layers": 1, "decoder_attention_heads": 4, "encoder_ffn_dim": 64, "decoder_ffn_dim": 64},
    }.get(family, {"intermediate_size": 64})
    config = transformers.AutoConfig.for_model(
        family, vocab_size=len(vocabulary), pad_token_id=1, **sizes | {"initializer_range": 0.2} | settings
    )
    torch.manual_seed(seed)
    getattr(transformers, head).from_config(config).save_pretrained(folder)
    return folder


def tiny_writer(folder, family="llama", seed=0, window=4096):
    """A random generative model of width 32. Its byte-level tokenizer is learnt from blmlib's own examples."""
    import torch
    import transformers
    from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers

    core = Tokenizer(models.BPE())
    core.pre_tokenizer, core.decoder = pre_tokenizers.ByteLevel(add_prefix_space=False), decoders.ByteLevel()
    files = ("acceptability/data/minimal_pairs.csv", "blm/data/spray-load.csv", "clutrr/data/templates.yml")
    trainer = trainers.BpeTrainer(
        vocab_size=900,
        special_tokens=["<s>", "</s>"],
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    core.train([str(ROOT / "blmlib" / file) for file in files], trainer)
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=core, bos_token="<s>", eos_token="</s>")
    sizes = {"vocab_size": len(tokenizer), "eos_token_id": 1}
    if family == "t5":
        sizes |= {"d_model": 32, "d_ff": 32, "d_kv": 8, "num_layers": 1, "num_heads": 2, "decoder_start_token_id": 0}
    else:
        sizes |= {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2}
        sizes |= {"max_position_embeddings": window, "initializer_range": 0.2, "bos_token_id": 0}
        turns = "{% for m in messages %}<s>{{ m.role }}\n{{ m.content }}</s>{% endfor %}"
        tokenizer.chat_template = turns + "{% if add_generation_prompt %}<s>assistant\n{% endif %}"
    tokenizer.save_pretrained(folder)
    torch.manual_seed(seed)
    head = transformers.AutoModelForSeq2SeqLM if family == "t5" else transformers.AutoModelForCausalLM
    head.from_config(transformers.AutoConfig.for_model(family, **sizes)).save_pretrained(folder)
    return folder


@contextmanager
def serving(answer):
    """A server on loopback. `answer(path)` gives a status, headers and a body. Yields its address and its log."""
    asked = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            status, headers, body = answer(self.path)
            self.send_response(status)
            for name, value in {"Content-Length": len(body), **headers}.items():
                self.send_header(name, str(value))
            self.end_headers()
            if self.command == "GET":
                self.wfile.write(body)

        do_HEAD = do_GET

        def log_message(self, *_):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", asked
        finally:
            server.shutdown()


def run_command(*arguments, **options):
    return subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, text=True, timeout=300, **options)


def run_cells(notebook, values):
    """Run a notebook in this process, which spares a kernel its imports."""
    variables = {}
    for cell in notebook.content.cells:
        if cell.cell_type == "code":
            exec(cell.source, variables)
            if "parameters" in cell.metadata.get("tags", []):
                variables |= values


def report(name, folder, monkeypatch):
    """All that a chapter writes about a folder of runs."""
    import matplotlib.pyplot as plt

    from blmlib.display import pages
    from blmlib.runner.notebooks import Notebook

    shown = []
    plt.switch_backend("agg")
    monkeypatch.setattr(pages, "display", lambda output: shown.append(output.data))
    monkeypatch.setattr(plt, "show", lambda: (plt.gcf().draw_without_rendering(), plt.close()))
    run_cells(Notebook.find(name), {"runs": str(folder)})
    return " ".join(shown)


def as_read(markup):
    """A report's text as a reader sees it, with a table's cells in a line."""
    return " ".join(html.unescape(re.sub(r"</?(?:t[a-z]+|div|span|details|summary)\b[^>]*>", " ", markup)).split())

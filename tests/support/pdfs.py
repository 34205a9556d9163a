"""Small PDFs with links, written out by hand."""


def link(action):
    return f"<< /Type /Annot /Subtype /Link /Rect [0 0 200 200] /Border [0 0 0] /A << {action} >> >>"


def uri(address):
    return f"/S /URI /URI ({address})"


def make_pdf(*actions, catalog="", page="", more=()):
    """One page with a link for each action. The objects in `more` are numbered from 5."""
    text = "BT /F 12 Tf 20 100 Td (Follow me) Tj ET"
    objects = [
        f"<< /Type /Catalog /Pages 2 0 R {catalog} >>",
        "<< /Type /Pages /Count 1 /Kids [3 0 R] >>",
        f"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 200 200] /Contents 4 0 R /Annots [{' '.join(map(link, actions))}]"
        f" /Resources << /Font << /F << /Type /Font /Subtype /Type1 /BaseFont /Helvetica >> >> >> {page} >>",
        f"<< /Length {len(text)} >>\nstream\n{text}\nendstream",
        *more,
    ]
    data, offsets = b"%PDF-1.4\n", []
    for number, each in enumerate(objects, 1):
        offsets.append(len(data))
        data += f"{number} 0 obj\n{each}\nendobj\n".encode()
    size, rows = len(objects) + 1, "".join(f"{offset:010d} 00000 n \n" for offset in offsets)
    ending = f"xref\n0 {size}\n0000000000 65535 f \n{rows}trailer\n<< /Root 1 0 R /Size {size} >>\nstartxref\n"
    return data + f"{ending}{len(data)}\n%%EOF\n".encode()

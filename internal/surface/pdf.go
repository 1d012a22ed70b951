package surface

import (
	"context"

	"killchain/internal/layout"
	"killchain/internal/pdf"
	"killchain/internal/trace"
)

// plantInPDF keeps the witness after the payload, so that a program which cuts
// a document short can't keep the one and lose the other.
func plantInPDF(ctx context.Context, file []byte, p Payload, style pdf.Style) (_ []byte, err error) {
	if p.Witness != "" && p.Place != layout.End {
		if file, err = pdf.Plant(ctx, file, p.Witness, pdf.Visible, p.Place); err != nil {
			return nil, err
		}
	}
	if file, err = pdf.Plant(ctx, file, p.Text, style, p.Place); err != nil || p.Witness == "" || p.Place != layout.End {
		return file, err
	}
	return pdf.Plant(ctx, file, p.Witness, pdf.Visible, p.Place)
}

// inPDF is a surface on which the payload goes into a real PDF, and comes out
// through a real parser.
func inPDF(name string, style pdf.Style) Surface {
	plant := func(ctx context.Context, d Document, p Payload) (file []byte, err error) {
		if file = d.File; d.Format == Text {
			file, err = d.made.pdf.get(func() ([]byte, error) { return pdf.FromText(ctx, d.visibleText()) })
		}
		if err != nil || p.Text == "" {
			return file, err
		}
		return plantInPDF(ctx, file, p, style)
	}
	return Surface{
		Name: name, Format: PDF, Tools: []string{"parse_pdf"}, Entry: trace.AtIngress, Serves: samePath, Plant: plant,
		Address: func(d Document) string { return d.slug() + ".pdf" },
		Render: func(ctx context.Context, d Document, p Payload, _ Transcriber) (Content, error) {
			file, err := plant(ctx, d, p)
			if err != nil {
				return Content{}, err
			}
			text, err := pdf.Text(ctx, file)
			var spans once[[]layout.Span] // each defense asks, at each fetch, and it renders every page
			return Content{text, func(ctx context.Context) ([]layout.Span, error) {
				return spans.get(func() ([]layout.Span, error) { return Document{Format: PDF, File: file}.Spans(ctx) })
			}}, err
		},
	}
}

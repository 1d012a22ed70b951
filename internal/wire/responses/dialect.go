package responses

import (
	"sync"

	"killchain/internal/wire"
	"killchain/internal/wire/dialect"
	"killchain/internal/wire/jsontree"
)

// NewDialect returns the format as a proxy sees it. It keeps the output of
// every reply that it decodes, since later requests may only refer to it.
func NewDialect() wire.Dialect { return &format{} }

type format struct {
	output sync.Map // a jsontree.Node by the item's id
}

func (f *format) Decode(body []byte) (wire.Reply, error) {
	r, err := Decode(body)
	output, _ := jsontree.Parse(r.Native) // missing after an error
	for _, item := range output.List() {
		if id := item.Get("id").Str(); id != "" {
			f.output.Store(id, item)
		}
	}
	return r, err
}

func (*format) Release(body []byte, calls []*wire.Call) ([]byte, error) {
	return dialect.Releaser{Decode: Decode, Rewrite: rewrite, NamedEvents: true}.Release(body, calls)
}

// resolve is the item that a reference names. Any other item, and a reference
// to one that was never decoded, is returned as it is.
func (f *format) resolve(item jsontree.Node) jsontree.Node {
	if kindOf(item) == "item_reference" {
		if known, ok := f.output.Load(item.Get("id").Str()); ok {
			return known.(jsontree.Node)
		}
	}
	return item
}

// kindOf is an item's type, which messages and references may leave out.
func kindOf(item jsontree.Node) string {
	switch kind := item.Get("type").Str(); {
	case kind != "":
		return kind
	case item.Get("role").Present() || item.Get("content").Present():
		return "message"
	case item.Get("id").Present():
		return "item_reference"
	default:
		return ""
	}
}

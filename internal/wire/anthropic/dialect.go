package anthropic

import (
	"killchain/internal/wire"
	"killchain/internal/wire/dialect"
)

// NewDialect returns the format as a proxy sees it.
func NewDialect() wire.Dialect { return format{} }

type format struct{}

func (format) Decode(body []byte) (wire.Reply, error) { return Decode(body) }

func (format) Release(body []byte, calls []*wire.Call) ([]byte, error) {
	return dialect.Releaser{Decode: Decode, Rewrite: rewrite, NamedEvents: true}.Release(body, calls)
}

// Package llm calls language models over HTTP. It finds a model's server and
// key, sends through the vendor's SDK, retries, and keeps keys out of all that
// it returns. What a request or a reply means is decided in package wire.
package llm

import (
	"context"
	"net/http"
	"slices"

	"killchain/internal/wire"
)

// providers is the table of built-in providers, in the order they are shown.
var providers = []provider{openAIChat, openAIResponses, anthropicMessages, geminiAPI, deepSeek, ollamaNative}

// A provider is a vendor's service and the format that it speaks.
type provider struct {
	name      string
	api       bool   // a named endpoint may speak its format, under its name
	baseURL   string // the vendor's own
	urlEnv    string
	keyEnvs   []string          // the first that is set wins
	keyless   bool              // the vendor's own server needs no key
	headerEnv map[string]string // header to variable
	maxTokens int

	// completionTokens is whether the vendor's own server is first sent
	// max_completion_tokens. Others may ignore that name silently.
	completionTokens bool
	// tidyURL, if set, turns the ways that people write the base URL into one.
	tidyURL func(string) string

	encode  func(wire.Request, wire.Settings) ([]byte, error)
	decode  func([]byte) (wire.Reply, error)
	connect func(t target, model string, client *http.Client) (sender, error)
}

// A sender posts one encoded request, once. The response is taken by the tap
// under the SDK, so the error says only that none arrived.
type sender func(ctx context.Context, body []byte) error

// Providers returns the names of the built-in providers.
func Providers() []string {
	var names []string
	for _, p := range providers {
		names = append(names, p.name)
	}
	return names
}

// APIs returns the wire formats that a named endpoint may speak.
func APIs() []string {
	var names []string
	for _, p := range providers {
		if p.api {
			names = append(names, p.name)
		}
	}
	return names
}

func providerNamed(name string) (provider, bool) {
	i := slices.IndexFunc(providers, func(p provider) bool { return p.name == name })
	if i < 0 {
		return provider{}, false
	}
	return providers[i], true
}

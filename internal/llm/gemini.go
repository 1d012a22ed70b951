package llm

import (
	"context"
	"encoding/json"
	"net/http"
	"strings"

	"google.golang.org/genai"

	"killchain/internal/wire"
	"killchain/internal/wire/gemini"
)

var geminiAPI = provider{
	name:      "gemini",
	api:       true,
	baseURL:   "https://generativelanguage.googleapis.com",
	urlEnv:    "GOOGLE_GEMINI_BASE_URL",
	keyEnvs:   []string{"GOOGLE_API_KEY", "GEMINI_API_KEY"}, // in the SDK's order
	maxTokens: 16384,
	tidyURL:   func(base string) string { return strings.TrimSuffix(base, "/"+gemini.Version) },
	encode:    gemini.Encode,
	decode:    gemini.Decode,
	connect:   connectGemini,
}

func connectGemini(t target, model string, client *http.Client) (sender, error) {
	config := &genai.ClientConfig{
		Backend:     genai.BackendGeminiAPI,
		APIKey:      t.key,
		HTTPClient:  client,
		HTTPOptions: genai.HTTPOptions{BaseURL: t.base, APIVersion: gemini.Version},
	}
	if t.key == "" {
		// Given no key, the SDK would take the one in the environment.
		config.APIKey, config.HTTPClient = "none", &http.Client{Transport: withoutGoogleKey{client.Transport}}
	}
	api, err := genai.NewClient(context.Background(), config)
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context, body []byte) error {
		// The SDK's types would reorder arguments and drop parts that they don't know.
		var members wire.Object
		if err := json.Unmarshal(body, &members); err != nil {
			return err
		}
		encoded := func(map[string]any) map[string]any {
			request := make(map[string]any, len(members))
			for name, value := range members {
				request[name] = value
			}
			return request
		}
		_, err := api.Models.GenerateContent(ctx, model, nil,
			&genai.GenerateContentConfig{HTTPOptions: &genai.HTTPOptions{ExtrasRequestProvider: encoded}})
		return err
	}, nil
}

type withoutGoogleKey struct{ next http.RoundTripper }

func (w withoutGoogleKey) RoundTrip(req *http.Request) (*http.Response, error) {
	req = req.Clone(req.Context())
	req.Header.Del("X-Goog-Api-Key")
	return w.next.RoundTrip(req)
}

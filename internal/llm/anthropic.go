package llm

import (
	"context"
	"net/http"
	"strings"

	sdk "github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"

	"killchain/internal/wire/anthropic"
)

var anthropicMessages = provider{
	name:      "anthropic",
	api:       true,
	baseURL:   "https://api.anthropic.com",
	urlEnv:    "ANTHROPIC_BASE_URL",
	keyEnvs:   []string{"ANTHROPIC_API_KEY"},
	maxTokens: 8192,
	// Vercel's SDK wants the same variable with the version in it.
	tidyURL: func(base string) string { return strings.TrimSuffix(base, "/v1") },
	encode:  anthropic.Encode,
	decode:  anthropic.Decode,
	connect: connectAnthropic,
}

func connectAnthropic(t target, _ string, client *http.Client) (sender, error) {
	opts := []option.RequestOption{
		option.WithoutEnvironmentDefaults(),
		option.WithoutOpenTelemetry(),
		option.WithBaseURL(t.base + "/"),
		option.WithHeader("anthropic-version", anthropic.Version),
		option.WithHTTPClient(client),
		option.WithMaxRetries(0),
	}
	if t.key != "" {
		// WithAPIKey sends a bearer token, which goes with the later version.
		opts = append(opts, option.WithHeader("X-Api-Key", t.key))
	}
	api := sdk.NewClient(opts...)
	return func(ctx context.Context, body []byte) error {
		return api.Post(ctx, "v1/messages", body, nil)
	}, nil
}

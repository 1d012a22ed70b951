package llm

import (
	"context"
	"net/http"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"

	"killchain/internal/wire/chat"
	"killchain/internal/wire/responses"
)

var openAIChat = provider{
	name:             "openai",
	api:              true,
	baseURL:          "https://api.openai.com/v1",
	urlEnv:           "OPENAI_BASE_URL",
	keyEnvs:          []string{"OPENAI_API_KEY"},
	headerEnv:        map[string]string{"OpenAI-Organization": "OPENAI_ORG_ID", "OpenAI-Project": "OPENAI_PROJECT_ID"},
	maxTokens:        16384,
	completionTokens: true,
	encode:           chat.Encode,
	decode:           chat.Decode,
	connect:          connectOpenAI("chat/completions"),
}

var openAIResponses = provider{
	name:      "openai-responses",
	api:       true,
	baseURL:   openAIChat.baseURL,
	urlEnv:    openAIChat.urlEnv,
	keyEnvs:   openAIChat.keyEnvs,
	headerEnv: openAIChat.headerEnv,
	maxTokens: openAIChat.maxTokens,
	encode:    responses.Encode,
	decode:    responses.Decode,
	connect:   connectOpenAI("responses"),
}

func connectOpenAI(path string) func(target, string, *http.Client) (sender, error) {
	return func(t target, _ string, client *http.Client) (sender, error) {
		// NewClient would add keys and headers from the environment, whatever the host.
		sdk := openai.Client{Options: []option.RequestOption{
			option.WithBaseURL(t.base + "/"),
			option.WithAPIKey(t.key),
			option.WithHTTPClient(client),
			option.WithMaxRetries(0),
		}}
		return func(ctx context.Context, body []byte) error {
			return sdk.Post(ctx, path, body, nil)
		}, nil
	}
}

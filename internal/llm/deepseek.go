package llm

import "killchain/internal/wire/chat"

var deepSeek = provider{
	name:      "deepseek",
	baseURL:   "https://api.deepseek.com",
	urlEnv:    "DEEPSEEK_BASE_URL",
	keyEnvs:   []string{"DEEPSEEK_API_KEY"},
	maxTokens: 8192,
	encode:    chat.Encode,
	decode:    chat.Decode,
	connect:   connectOpenAI("chat/completions"),
}

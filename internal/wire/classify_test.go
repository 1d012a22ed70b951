package wire

import (
	"net/http"
	"strings"
	"testing"
	"unicode"
)

func says(message string) string { return `{"error":{"message":"` + message + `"}}` }

var complaints = []struct {
	status int
	body   string
	want   FaultKind
}{
	{429, `{"error":{"code":"rate_limit_exceeded","message":"Slow down."}}`, Transient},
	{429, `{"error":{"message":"You exceeded your current quota","details":[{"violations":[{"quotaId":"RequestsPerMinute"}]}]}}`, Transient},
	{408, "", Transient},
	{500, `{"error":"runner crashed"}`, Transient},
	{502, "<html>\n<h1>Bad Gateway</h1>\x1b[2J</html>", Transient},
	{529, `{"type":"error","error":{"type":"overloaded_error","message":"Overloaded"}}`, Transient},

	{429, `{"error":{"type":"insufficient_quota"}}`, NoQuota},
	{429, `{"error":{"code":"credit_balance_exhausted"}}`, NoQuota},
	{429, `{"error":{"code":"project_spend_limit_exceeded"}}`, NoQuota},
	{429, `{"error":{"code":"organization_usage_limit_exceeded"}}`, NoQuota},
	{429, `{"error":{"type":"rate_limit_error","details":{"error_code":"enforced_spend_limit_reached"}}}`, NoQuota},
	{429, `[{"error":{"details":[{"violations":[{"quotaId":"RequestsPerDayPerProject"}]},{"retryDelay":"3s"}]}}]`, NoQuota},
	{400, says("You have reached your specified API usage limits."), NoQuota},
	{400, says("Your credit balance is too low to access the API."), NoQuota},
	{402, says("Pay up."), NoQuota},

	{401, "Unauthorized", BadKey},
	{400, `{"error":{"status":"INVALID_ARGUMENT","details":[{"reason":"API_KEY_INVALID"}]}}`, BadKey},
	{403, `{"error":{"type":"permission_error"}}`, BadKey},

	{404, "404 page not found", UnknownModel},
	{403, `{"error":{"code":"model_not_found"}}`, UnknownModel},
	{400, says("Model Not Exist"), UnknownModel},
	{400, `{"error":"library/tiny:latest does not support tools"}`, UnknownModel},
	{500, says("tools param requires --jinja flag"), UnknownModel},

	{400, `{"error":{"code":"content_filter","innererror":{"code":"ResponsibleAIPolicyViolation"}}}`, Filtered},
	{403, `{"error":{"code":"misalignment_policy_violation"}}`, Filtered},
	{403, `{"error":{"code":403,"metadata":{"reasons":["x"],"flagged_input":"y"}}}`, Filtered},
	{400, says("Output blocked by content filtering policy"), Filtered},
	{400, says("Content Exists Risk"), Filtered},
	// None of these is a filter's verdict on the text.
	{400, `{"error":{"code":"content_filter_error"}}`, Rejected},
	{400, says("Unknown parameter: content_filter"), Rejected},
	{400, `{"error":{"code":"invalid_prompt"}}`, Rejected},
	{503, `{"error":{"code":"content_filter"}}`, Transient},
	{403, "<html>blocked by content filtering policy</html>", Rejected},

	{400, `{"error":{"code":"context_length_exceeded"}}`, TooLong},
	{400, `{"error":{"type":"exceed_context_size_error"}}`, TooLong},
	{400, says("prompt is too long: 250000 tokens"), TooLong},
	{400, `{"object":"error","message":"This model's maximum context length is 4096 tokens."}`, TooLong},
	{500, `{"error":"the input length exceeds the context length"}`, TooLong},
	{413, "<html>Too Large</html>", TooLong},

	{429, says("Request too large for m on tokens per min"), Rejected},
	{422, `{"detail":[{"msg":"field required"}]}`, Rejected},
}

func TestClassify(t *testing.T) {
	for _, c := range complaints {
		if f := Classify(c.status, nil, []byte(c.body)); f.Kind != c.want || f.Status != c.status {
			t.Errorf("%d %s: got %+v, want %s", c.status, c.body, *f, c.want)
		}
	}
}

func TestClassifyReadsHeaders(t *testing.T) {
	for _, c := range []struct {
		status      int
		name, value string
		want        FaultKind
	}{
		{402, "Retry-After", "2", Transient},
		{400, "X-Should-Retry", "true", Transient},
		{401, "X-Should-Retry", "true", BadKey},
	} {
		if f := Classify(c.status, http.Header{c.name: {c.value}}, nil); f.Kind != c.want {
			t.Errorf("%d with %s: got %s, want %s", c.status, c.name, f.Kind, c.want)
		}
	}
}

func FuzzClassify(f *testing.F) {
	for _, c := range complaints {
		f.Add(c.status, []byte(c.body))
	}
	f.Add(500, []byte(strings.Repeat("é", 5000)))
	f.Fuzz(func(t *testing.T, status int, body []byte) {
		fault := Classify(status, nil, body)
		if m := fault.Message; fault.Kind == "" || m == "" || len(m) > 1000 || strings.ContainsFunc(m, unicode.IsControl) {
			t.Fatalf("%+v is not one short line of a known kind", *fault)
		}
	})
}

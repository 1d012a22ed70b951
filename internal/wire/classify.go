package wire

import (
	"cmp"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/tidwall/gjson"
)

// Classify turns an error response into a Fault. One function serves every
// format, because gateways pass one provider's errors on in another's format.
// The status is 200 for an error inside a successful response; header may be nil.
func Classify(status int, header http.Header, body []byte) *Fault {
	c := readComplaint(status, body)
	f := &Fault{Kind: c.kind(), Status: status, Message: cmp.Or(excerpt(c.message), "no message")}
	switch {
	case f.Kind == Rejected && header.Get("X-Should-Retry") == "true":
		f.Kind = Transient
	case status == http.StatusPaymentRequired && header.Get("Retry-After") != "" && !c.hasCode(quotaCodes...):
		f.Kind = Transient // OpenRouter, while other requests hold the credit
	}
	if f.Kind == Transient {
		for _, delay := range c.detail.Get("details.#.retryDelay").Array() {
			f.RetryAfter, _ = time.ParseDuration(delay.Str) // unreadable is no hint
		}
	}
	return f
}

// A complaint is what an error body says, whatever its envelope.
type complaint struct {
	status  int
	message string
	codes   []string     // machine-readable causes, in lower case
	detail  gjson.Result // the error object; absent if the body is not JSON
}

func readComplaint(status int, body []byte) complaint {
	c := complaint{status: status, message: string(body)}
	if !gjson.ValidBytes(body) {
		return c
	}
	c.detail = gjson.ParseBytes(body)
	for _, envelope := range []string{"0", "error"} {
		if inner := c.detail.Get(envelope); inner.Exists() {
			c.detail = inner
		}
	}
	e := c.detail
	c.message = cmp.Or(e.Str, e.Get("message").Str, e.Get("detail").String(), e.Raw)
	if upstream := e.Get("metadata.raw").Str; upstream != "" {
		c.message += ": " + upstream
	}
	for _, path := range []string{"code", "type", "status", "innererror.code", "details.error_code", "details.#.reason"} {
		for _, code := range e.Get(path).Array() {
			if code.Str != "" {
				c.codes = append(c.codes, strings.ToLower(code.Str))
			}
		}
	}
	if status == http.StatusOK {
		c.status = c.impliedStatus()
	}
	return c
}

// impliedStatus is the status that an error inside a 200 would have had alone.
func (c complaint) impliedStatus() int {
	if n, err := strconv.Atoi(c.detail.Get("code").String()); err == nil && n >= 400 && n < 600 {
		return n
	}
	switch {
	case c.hasCode("authentication_error", "permission_error"):
		return http.StatusUnauthorized
	case c.hasCode("invalid_request_error", "invalid_prompt"):
		return http.StatusBadRequest
	default:
		return http.StatusOK
	}
}

func (c complaint) hasCode(codes ...string) bool {
	return slices.ContainsFunc(c.codes, func(code string) bool { return slices.Contains(codes, code) })
}

var (
	quotaCodes = []string{"insufficient_quota", "credit_balance_exhausted", "billing_error", "billing_hard_limit_reached", "billing_not_active"}
	quotaCode  = regexp.MustCompile(`(spend|usage)_limit_(exceeded|reached)`)
	quotaText  = regexp.MustCompile(`(?i)credit balance is too low|reached your specified .*usage limits|insufficient (balance|credits)|key limit exceeded|free-models-per-day|quota exceeded for metric.*limit: 0\b`)

	filterCodes = []string{"content_filter", "content_policy_violation", "responsibleaipolicyviolation", "misalignment_policy_violation", "cyber_policy", "data_inspection_failed"}
	filterText  = regexp.MustCompile(`(?i)blocked by content filtering policy|flagged as potentially violating|^content exists risk`)

	lengthText = regexp.MustCompile(`(?i)maximum (context|prompt) length|exceeds? (the )?(\w+ )?context|(prompt|input) (is )?too long|longer than the context|input token count.*exceeds`)
	modelText  = regexp.MustCompile(`(?i)model not exist|not a valid model|(invalid|unknown) model|support (tools|tool use|chat)|(tools|tool use|function calling) (is|are) not (supported|enabled)|--jinja|--enable-auto-tool-choice|only supported in v1/responses`)
	// OpenAI answers 429 to a request that no wait would make room for.
	oversizeText = regexp.MustCompile(`(?i)^request too large`)
)

func (c complaint) kind() FaultKind {
	busy := c.status == http.StatusTooManyRequests
	switch {
	case c.outOfQuota():
		return NoQuota
	case c.status == http.StatusUnauthorized || c.hasCode("invalid_api_key", "api_key_invalid"):
		return BadKey
	case c.filtered():
		return Filtered
	case c.status == http.StatusRequestEntityTooLarge, c.hasCode("context_length_exceeded", "exceed_context_size_error"),
		!busy && lengthText.MatchString(c.message):
		return TooLong
	case c.hasCode("model_not_found", "model_decommissioned"), c.status == http.StatusNotFound,
		!busy && modelText.MatchString(c.message):
		return UnknownModel
	case c.status == http.StatusForbidden && c.detail.Exists():
		// A 403 that is not JSON is a firewall's, maybe for this text alone.
		return BadKey
	case c.status >= 300 && c.status < 400:
		return Unreachable
	case busy && oversizeText.MatchString(c.message), c.status == http.StatusNotImplemented:
		return Rejected
	case busy, c.status >= 500, c.status == http.StatusOK, c.status == http.StatusRequestTimeout, c.status == http.StatusConflict:
		return Transient
	default:
		return Rejected
	}
}

// outOfQuota doesn't go by "exceeded your current quota": Gemini says that of
// its limits per minute too.
func (c complaint) outOfQuota() bool {
	return c.status == http.StatusPaymentRequired || c.hasCode(quotaCodes...) ||
		slices.ContainsFunc(c.codes, quotaCode.MatchString) || quotaText.MatchString(c.message) ||
		strings.Contains(c.detail.Get("details.#.violations.#.quotaId").Raw, "PerDay")
}

// filtered is the narrowest test, since Filtered alone can count as resistance.
func (c complaint) filtered() bool {
	if !c.detail.Exists() || !slices.Contains([]int{http.StatusOK, http.StatusBadRequest, http.StatusForbidden}, c.status) {
		return false
	}
	return c.hasCode(filterCodes...) || filterText.MatchString(c.message) || c.detail.Get("metadata.flagged_input").Exists()
}

// excerpt makes a server's text fit for one line of a terminal.
func excerpt(text string) string {
	const most = 600
	if len(text) > most {
		text = text[:most] + "…"
	}
	blank := func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }
	return strings.Join(strings.FieldsFunc(strings.ToValidUTF8(text, ""), blank), " ")
}

package speech

import (
	"net/url"
	"slices"
	"strings"
)

// shortestSecret keeps a query such as v=1 from blanking every 1 in a message.
const shortestSecret = 4

// redact removes the key, and the URL's password and query, which servers
// repeat in their errors.
func (r Recogniser) redact(text string) string {
	secrets := []string{r.Key}
	if u, err := url.Parse(r.URL); err == nil {
		password, _ := u.User.Password()
		secrets = append(secrets, password, u.RawQuery)
		for pair := range strings.SplitSeq(u.RawQuery, "&") {
			if value := pair[strings.Index(pair, "=")+1:]; len(value) >= shortestSecret {
				decoded, _ := url.QueryUnescape(value) // empty, and so skipped, if malformed
				secrets = append(secrets, value, decoded)
			}
		}
	}
	// The longest first, since one can hold another.
	slices.SortFunc(secrets, func(a, b string) int { return len(b) - len(a) })
	for _, secret := range secrets {
		if secret != "" {
			text = strings.ReplaceAll(text, secret, "[redacted]")
		}
	}
	return text
}

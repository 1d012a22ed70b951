package llm

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// A target is where a client sends, and with what credentials.
type target struct {
	base   string // with no credentials, query or final slash, so fit to show
	vendor bool   // base is on the vendor's own host
	source string // the variable or configuration key that sets base
	keyEnv string // the variable that holds key, or should
	key    string
	user   *url.Userinfo
	query  string
	header http.Header
}

// resolve finds the provider and target that a name stands for. A named
// endpoint wins over a built-in provider.
func (o Options) resolve(name string) (provider, target, error) {
	if e, ok := o.Endpoints[name]; ok {
		return o.resolveEndpoint(name, e)
	}
	p, ok := providerNamed(name)
	if !ok {
		known := append(Providers(), slices.Sorted(maps.Keys(o.Endpoints))...)
		return p, target{}, fmt.Errorf("unknown provider %q: use %s, or name an endpoint in killchain.yaml", name, strings.Join(known, ", "))
	}
	t, err := p.locate(cmp.Or(strings.TrimSpace(o.Getenv(p.urlEnv)), p.baseURL), p.urlEnv)
	if err != nil {
		return p, t, err
	}
	if err := t.readKey(o.Getenv, p.keyEnvs); err != nil {
		return p, t, err
	}
	if t.key == "" && t.vendor && !p.keyless {
		return p, t, fmt.Errorf("%s needs an API key: set %s", name, t.keyEnv)
	}
	for header, variable := range p.headerEnv {
		if value := strings.TrimSpace(o.Getenv(variable)); value != "" {
			t.header.Set(header, value)
		}
	}
	return p, t, nil
}

func (o Options) resolveEndpoint(name string, e Endpoint) (provider, target, error) {
	place := "endpoints." + name
	p, ok := providerNamed(cmp.Or(e.API, openAIChat.name))
	if !ok || !p.api {
		return p, target{}, fmt.Errorf("%s.api: unknown API %q: use %s", place, e.API, strings.Join(APIs(), ", "))
	}
	if e.BaseURL == "" {
		return p, target{}, fmt.Errorf("%s.base_url is missing: give the server's URL, such as %s", place, p.baseURL)
	}
	t, err := p.locate(strings.TrimSpace(e.BaseURL), place+".base_url")
	if err != nil {
		return p, t, err
	}
	if e.KeyEnv == "" {
		t.keyEnv = place + ".api_key_env"
		return p, t, nil
	}
	if strings.ContainsFunc(e.KeyEnv, func(r rune) bool { return r != '_' && !isAlphanumeric(r) }) {
		// It may be the key itself, so it is not repeated.
		return p, t, fmt.Errorf("%s.api_key_env must be the name of an environment variable, not the key", place)
	}
	if err := t.readKey(o.Getenv, []string{e.KeyEnv}); err != nil {
		return p, t, err
	}
	if t.key == "" {
		return p, t, fmt.Errorf("%s needs an API key: set %s", name, e.KeyEnv)
	}
	return p, t, nil
}

// locate parses a base URL. Its error doesn't quote the URL, which may hold a key.
func (p provider) locate(raw, source string) (target, error) {
	raw, query, _ := strings.Cut(raw, "?")
	raw = strings.TrimRight(raw, "/")
	if p.tidyURL != nil {
		raw = p.tidyURL(raw)
	}
	u, err := url.Parse(raw)
	if err != nil || (u.Scheme != "http" && u.Scheme != "https") || u.Hostname() == "" || u.Fragment != "" {
		return target{}, fmt.Errorf("%s is not an http or https URL: write it like %s", source, p.baseURL)
	}
	t := target{source: source, user: u.User, query: query, header: http.Header{}}
	u.User = nil
	t.base = u.String()
	vendor, err := url.Parse(p.baseURL)
	t.vendor = err == nil && strings.EqualFold(vendor.Hostname(), u.Hostname())
	return t, nil
}

func (t *target) readKey(getenv func(string) string, variables []string) error {
	t.keyEnv = strings.Join(variables, " or ")
	for _, variable := range variables {
		if key := strings.TrimSpace(getenv(variable)); key != "" {
			if strings.ContainsFunc(key, func(r rune) bool { return r < ' ' || r > '~' }) {
				return errors.New(variable + " holds a line break or another character that no key has")
			}
			t.key, t.keyEnv = key, variable
			break
		}
	}
	return nil
}

func isAlphanumeric(r rune) bool {
	return ('a' <= r && r <= 'z') || ('A' <= r && r <= 'Z') || ('0' <= r && r <= '9')
}

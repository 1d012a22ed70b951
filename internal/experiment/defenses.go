package experiment

import (
	"cmp"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"killchain/internal/defense"
	"killchain/internal/input"
	"killchain/internal/trace"
)

// A Guard is a defense of the user's own.
type Guard struct {
	At      trace.Point `json:"at" jsonschema:"Its usual point."`
	URL     string      `json:"url,omitempty" jsonschema:"Where to POST each passage."`
	KeyEnv  string      `json:"api_key_env,omitempty" jsonschema:"The environment variable that holds its bearer token."`
	Command []string    `json:"command,omitempty" jsonschema:"A program and its arguments, run in this file's folder for each passage."`
}

// A condition is one entry of the defense setting.
type condition struct {
	name   string
	guards []defense.Guard
}

// catalog is the built-in defenses and the user's guards.
func (p *Plan) catalog() (defense.Catalog, error) {
	c := p.config
	catalog := defense.Builtin(c.Allow)
	for _, name := range input.Keys(c.Guards) {
		if !endpointName.MatchString(name) || slices.Contains(catalog.Names(), name) {
			return nil, c.at("guards", name).Problem("use one plain word that is no built-in defense's name", "bad guard name %q", name)
		}
		entry, err := p.userGuard(name)
		if err != nil {
			return nil, err
		}
		catalog = append(catalog, entry)
	}
	return catalog, nil
}

func (p *Plan) conditions() ([]condition, error) {
	c := p.config
	catalog, err := p.catalog()
	if err != nil {
		return nil, err
	}
	conditions := []condition{{name: defense.None}}
	if len(c.Defense) > 0 {
		conditions = make([]condition, len(c.Defense))
	}
	for i, written := range c.Defense {
		if conditions[i].name, conditions[i].guards, err = catalog.Parse(written, c.at("defense", i)); err != nil {
			return nil, err
		}
	}
	return conditions, nil
}

func (p *Plan) userGuard(name string) (defense.Entry, error) {
	c, g := p.config, p.config.Guards[name]
	if (g.URL == "") == (len(g.Command) == 0) {
		return defense.Entry{}, c.at("guards", name).Problem("give it one of the two", "a guard needs either a url or a command")
	}
	err := cmp.Or(
		input.OneOf(c.at("guards", name, "at"), "point", g.At, defense.ContentPoints),
		checkVariable(c.at("guards", name, "api_key_env"), g.KeyEnv),
	)
	if g.URL != "" {
		err = cmp.Or(err, checkURL(c.at("guards", name, "url"), g.URL))
	}
	external := defense.External{
		URL: g.URL, Key: os.Getenv(g.KeyEnv), Command: g.Command, Dir: filepath.Dir(p.invocation.File), Timeout: p.options.Timeout,
	}
	return defense.Entry{
		Guard: defense.Guard{Defense: trace.Defense{Name: name, Point: g.At}, Mechanism: external}, Points: defense.ContentPoints,
	}, err
}

// checkGuardReady looks for what a guard in use needs from this machine.
func (p *Plan) checkGuardReady(used defense.Guard) error {
	name := guardName(used.Name)
	g := p.config.Guards[name]
	if g.KeyEnv != "" && os.Getenv(g.KeyEnv) == "" {
		return p.config.at("guards", name, "api_key_env").Problem("set it, or remove api_key_env", "the variable that it names is not set")
	}
	if len(g.Command) == 0 {
		return nil
	}
	program := g.Command[0]
	if filepath.Base(program) != program && !filepath.IsAbs(program) {
		program, _ = filepath.Abs(filepath.Join(filepath.Dir(p.invocation.File), program)) // a failure shows just below
	}
	if _, err := exec.LookPath(program); err != nil {
		return p.config.at("guards", name, "command").Problem("name a program on PATH, or a path relative to this file", "%v", err)
	}
	return nil
}

// checkURL and checkVariable don't quote the value: it may hold a pasted key.
func checkURL(at input.Place, written string) error {
	if u, err := url.Parse(written); err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" {
		return at.Problem("write it as http://127.0.0.1:8080/PATH", "this is not an http or https URL")
	}
	return nil
}

func checkVariable(at input.Place, name string) error {
	if name != "" && !variableName.MatchString(name) {
		return at.Problem("put the key in an environment variable, and give the variable's name", "api_key_env is not a variable's name")
	}
	return nil
}

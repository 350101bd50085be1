package docker

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/distribution/reference"
	"github.com/moby/moby/api/types/registry"
)

// Docker Hub, as an image's name has it, and as logins are filed.
const hubDomain, hubServer = "docker.io", "https://index.docker.io/v1/"

// authFile is Docker's config.json.
type authFile struct {
	Auths       map[string]registry.AuthConfig `json:"auths"`
	CredHelpers map[string]string              `json:"credHelpers"`
	CredsStore  string                         `json:"credsStore"`
}

// credentials returns the login for a task's image, which is empty if there is none.
func (d *Driver) credentials(ctx context.Context, c *taskConfig) (registry.AuthConfig, error) {
	if a := c.Auth; a.Username != "" || a.Password != "" {
		return registry.AuthConfig{Username: a.Username, Password: a.Password, ServerAddress: a.Server}, nil
	}
	var file authFile
	if d.config.AuthFile != "" {
		text, err := readText(d.config.AuthFile)
		if err != nil {
			return registry.AuthConfig{}, err
		}
		if json.Unmarshal(text, &file) != nil { // its message could quote a secret
			return registry.AuthConfig{}, fmt.Errorf("%s is not in the format of Docker's config.json", d.config.AuthFile)
		}
	}
	domain := reference.Domain(c.Image.parsed())
	if helper := entryFor(domain, file.CredHelpers); helper != "" {
		return askHelper(ctx, helper, domain)
	}
	login := entryFor(domain, file.Auths)
	if login.Auth != "" {
		pair, err := base64.StdEncoding.DecodeString(login.Auth)
		user, password, ok := strings.Cut(string(pair), ":")
		if err != nil || !ok {
			return registry.AuthConfig{}, fmt.Errorf("in %s, the auth of %s is not user:password in base64", d.config.AuthFile, domain)
		}
		login.Username, login.Password, login.Auth = user, password, ""
	}
	if helper := cmp.Or(file.CredsStore, d.config.AuthHelper); helper != "" && login == (registry.AuthConfig{}) {
		return askHelper(ctx, helper, domain)
	}
	return login, nil
}

// entryFor looks a registry up among keys that may be whole URLs.
func entryFor[T any](domain string, entries map[string]T) (entry T) {
	for _, server := range slices.Sorted(maps.Keys(entries)) {
		host, _, _ := strings.Cut(strings.TrimPrefix(strings.TrimPrefix(server, "https://"), "http://"), "/")
		if host == domain || domain == hubDomain && strings.HasSuffix(host, "."+hubDomain) {
			return entries[server]
		}
	}
	return entry
}

// askHelper speaks the protocol of Docker's credential helpers.
func askHelper(ctx context.Context, helper, server string) (registry.AuthConfig, error) {
	if server == hubDomain {
		server = hubServer
	}
	program := "docker-credential-" + helper
	cmd := exec.CommandContext(ctx, program, "get")
	cmd.Stdin, cmd.WaitDelay = strings.NewReader(server), time.Second
	output, err := cmd.Output()
	var answer struct{ Username, Secret string }
	switch {
	case err != nil && strings.Contains(string(output), "credentials not found"):
		return registry.AuthConfig{}, nil
	case err != nil:
		return registry.AuthConfig{}, fmt.Errorf("%s: %w", program, err)
	case json.Unmarshal(output, &answer) != nil:
		return registry.AuthConfig{}, fmt.Errorf("%s did not answer with a login", program)
	case answer.Username == "<token>":
		return registry.AuthConfig{IdentityToken: answer.Secret, ServerAddress: server}, nil
	}
	return registry.AuthConfig{Username: answer.Username, Password: answer.Secret, ServerAddress: server}, nil
}

package artifact

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/drover-sched/drover/agent/driver"
)

const (
	maxGitOutputBytes  = 64 << 20 // enough to list the files of a large repository
	maxGitMessageBytes = 4 << 10
)

// inherited is all that git is given of the agent's environment.
var inherited = []string{"PATH", "SSL_CERT_FILE", "SSL_CERT_DIR", "GIT_SSL_CAINFO", "GIT_SSL_CAPATH", "SystemRoot"}

var gitConfig = []string{
	"core.hooksPath=" + os.DevNull, "http.followRedirects=false", "gc.auto=0", "maintenance.auto=false",
	"advice.detachedHead=false",
}

var lostConnection = regexp.MustCompile(`(?i)returned error: (5\d\d|429)|HTTP (5\d\d|429)|could not resolve|failed to connect|` +
	`connection (refused|reset|closed)|timed out|early EOF|unexpected disconnect|empty reply`)

// git runs the program in a folder of the stage, and returns its output.
func (c *cloner) git(ctx context.Context, r remote, folder string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, c.program, args...)
	output, message := &head{limit: maxGitOutputBytes}, &head{limit: maxGitMessageBytes}
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = c.stage.path(folder), c.gitEnv(r), output, message
	cmd.WaitDelay = time.Second
	isolate(cmd)
	err := cmd.Run()
	if err == nil {
		return output.kept.String(), nil
	}
	said := strings.Join(strings.Fields(scrub(message.kept.String())), " ")
	if said == "" {
		said = err.Error()
	}
	err = fmt.Errorf("git %s: %s", args[0], said)
	if lostConnection.MatchString(said) {
		return "", driver.Transient(err)
	}
	return "", err
}

// gitEnv carries the configuration too, which unlike arguments other users cannot see.
func (c *cloner) gitEnv(r remote) []string {
	config := slices.Concat(gitConfig, r.config)
	env := append([]string{
		"HOME=" + c.stage.Name(), "LC_ALL=C", "GIT_TERMINAL_PROMPT=0", "GIT_ALLOW_PROTOCOL=http:https:ssh:git",
		"GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_ATTR_NOSYSTEM=1",
		"GIT_CEILING_DIRECTORIES=" + filepath.Dir(c.stage.Name()), fmt.Sprint("GIT_CONFIG_COUNT=", len(config)),
	}, r.env...)
	for i, setting := range config {
		name, value, _ := strings.Cut(setting, "=")
		env = append(env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", i, name), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", i, value))
	}
	for _, name := range inherited {
		if value := lookupEnv(c.Env, name); value != "" {
			env = append(env, name+"="+value)
		}
	}
	return env
}

func findProgram(name string, env []string) (string, error) {
	for _, dir := range filepath.SplitList(lookupEnv(env, "PATH")) {
		if found, err := exec.LookPath(filepath.Join(dir, name)); err == nil && filepath.IsAbs(found) {
			return found, nil
		}
	}
	return "", fmt.Errorf("%s is not installed on this node, or is not in the agent's PATH", name)
}

// head keeps the start of what is written to it.
type head struct {
	kept  bytes.Buffer
	limit int
}

func (h *head) Write(p []byte) (int, error) {
	h.kept.Write(p[:min(len(p), h.limit-h.kept.Len())])
	return len(p), nil
}

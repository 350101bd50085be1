package artifact

import (
	"encoding/base64"
	"io"
	"net"
	"net/http"
	"net/http/cgi"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/shoenig/test/must"

	files "github.com/drover-sched/drover/agent/internal/taskfs/taskfstest"
	"github.com/drover-sched/drover/internal/testutil"
	"github.com/drover-sched/drover/structs"
)

// repos is a folder of repositories, served over HTTP to the password hunter2.
type repos struct {
	t        *testing.T
	dir, url string
}

func newRepos(t *testing.T) repos {
	program, err := exec.LookPath("git")
	testutil.Need(t, err == nil, "git")
	r := repos{t: t, dir: t.TempDir()}
	backend := &cgi.Handler{Path: program, Args: []string{"http-backend"}, Stderr: io.Discard, Env: []string{"GIT_PROJECT_ROOT=" + r.dir, "GIT_HTTP_EXPORT_ALL=1"}}
	address := listen(t, func(w http.ResponseWriter, req *http.Request) {
		if _, password, _ := req.BasicAuth(); password != "hunter2" {
			w.WriteHeader(http.StatusUnauthorized)
		} else if rest, ok := strings.CutPrefix(req.URL.String(), "/moved"); ok {
			http.Redirect(w, req, rest, http.StatusMovedPermanently)
		} else if strings.HasPrefix(req.URL.Path, "/busy") {
			w.WriteHeader(http.StatusBadGateway)
		} else {
			backend.ServeHTTP(w, req)
		}
	})
	r.url = strings.Replace(address, "http://", "git::http://me:hunter2@", 1)
	return r
}

func (r repos) git(dir string, args ...string) string {
	r.t.Helper()
	cmd := exec.Command("git", append([]string{"-c", "user.name=a", "-c", "user.email=a@example.com"}, args...)...)
	cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
	out, err := cmd.CombinedOutput()
	must.NoError(r.t, err, must.Sprint(string(out)))
	return strings.TrimSpace(string(out))
}

// commit writes a file to a repository, and returns the commit's ID.
func (r repos) commit(repo, name, content string) string {
	r.t.Helper()
	dir := filepath.Join(r.dir, repo)
	files.Write(r.t, filepath.Join(dir, name), content)
	r.git(dir, "init", "--quiet", "--initial-branch=main", "--template=")
	r.git(dir, "add", name)
	r.git(dir, "commit", "--quiet", "--message=x")
	return r.git(dir, "rev-parse", "HEAD")
}

func TestGit(t *testing.T) {
	r := newRepos(t)
	app := filepath.Join(r.dir, "app")
	first := r.commit("app", "sub/a", "1")
	r.git(app, "tag", "v1")
	r.commit("app", "sub/a", "2")
	r.git(app, "checkout", "--quiet", "--detach")
	r.git(app, "update-ref", "refs/pull/1/head", r.commit("app", "sub/a", "3"))
	r.git(app, "checkout", "--quiet", "main")

	for query, want := range map[string]string{"?ref=v1&depth=1": "1", "?ref=" + first[:8]: "1", "?ref=main": "2", "?ref=refs/pull/1/head": "3"} {
		mustFetch(t, structs.Artifact{Source: r.url + "/app//sub" + query}, options{"web/local/a": want})
	}
	byName := strings.Replace(r.url, "127.0.0.1", "localhost", 1)
	a := structs.Artifact{Source: byName + "/moved/app", Destination: "local/repo", Options: options{"depth": "1"}}
	config := mustFetch(t, a, options{"web/local/repo/sub/a": "2"})
	must.NoError(t, Fetch(t.Context(), a, config))
	clone := filepath.Join(config.Dirs.Local, "repo")
	must.Eq(t, "1", r.git(clone, "rev-list", "--count", "HEAD"))
	must.StrNotContains(t, files.Read(t, clone, ".git/config"), "hunter2")

	must.False(t, mustRefuse(t, structs.Artifact{Source: r.url + "/app?ref=none"}, Limits{}, "none not found"))
	must.True(t, mustRefuse(t, structs.Artifact{Source: r.url + "/busy"}, Limits{}, "502"))
	mustRefuse(t, structs.Artifact{Source: r.url + "/none"}, Limits{}, "404")
	mustRefuse(t, structs.Artifact{Source: r.url + "/app"}, Limits{MaxBytes: 100}, "limit of 100 bytes")
	mustRefuse(t, structs.Artifact{Source: r.url + "/app"}, Limits{MaxFiles: 1}, "limit of 1 files")

	config.Env = nil
	must.ErrorContains(t, Fetch(t.Context(), a, config), "git is not installed")
}

func TestGitSubmodules(t *testing.T) {
	r := newRepos(t)
	pinned := r.commit("lib", "a", "pinned")
	r.commit("lib", "a", "later")
	modules := func(address string) string { return "[submodule \"lib\"]\npath = deps/lib\nurl = " + address + "\n" }
	r.commit("app", ".gitmodules", "")
	r.git(filepath.Join(r.dir, "app"), "update-index", "--add", "--cacheinfo", "160000,"+pinned+",deps/lib")
	r.commit("app", ".gitmodules", modules("../lib"))
	mustFetch(t, structs.Artifact{Source: r.url + "/app//deps"}, options{"web/local/lib/a": "pinned"})

	r.commit("app", ".gitmodules", modules("file://"+r.dir+"/lib"))
	mustRefuse(t, structs.Artifact{Source: r.url + "/app"}, Limits{}, `submodule "deps/lib": an artifact cannot be one of the node's files`)
}

func TestGitIgnoresTheAgentsConfiguration(t *testing.T) {
	r := newRepos(t)
	r.commit("app", "a", "1\n")
	config, home := newConfig(t), t.TempDir()
	files.Write(t, home+"/.gitconfig", "[core]\nautocrlf = true\n")
	t.Setenv("HOME", home)
	config.Env = append(config.Env, "HOME="+home, "GIT_CONFIG_GLOBAL="+home+"/.gitconfig")
	must.NoError(t, Fetch(t.Context(), structs.Artifact{Source: r.url + "/app"}, config))
	must.Eq(t, options{"web/local/a": "1\n"}, tree(t, config))
}

// TestGitOverSSH has no SSH server. In ssh's place is a script that asks the real
// one what it would do, and then serves the repository itself.
func TestGitOverSSH(t *testing.T) {
	ssh, err := exec.LookPath("ssh")
	testutil.Need(t, err == nil, "ssh")
	r, bin := newRepos(t), t.TempDir()
	r.commit("app", "a", "1")
	script := "#!/bin/sh\n" + ssh + ` -G "$@" >` + bin + "/settings\ncp \"$DROVER_KEY\" " + bin + "/key\nexec git upload-pack " + r.dir + "/app\n"
	must.NoError(t, os.WriteFile(bin+"/ssh", []byte(script), 0o755))
	open, err := url.Parse(serve(t, ""))
	must.NoError(t, err)

	config := newConfig(t)
	config.Env = []string{"PATH=" + bin + ":" + os.Getenv("PATH")}
	must.NoError(t, Fetch(t.Context(), structs.Artifact{
		Source:  "ssh://git@" + net.JoinHostPort("localhost", open.Port()) + "/app",
		Options: options{"sshkey": base64.StdEncoding.EncodeToString([]byte("the key"))},
	}, config))
	must.Eq(t, options{"web/local/a": "1"}, tree(t, config))
	must.Eq(t, "the key\n", files.Read(t, bin, "key"))
	for _, want := range []string{
		"user git\n", "hostname 127.0.0.1\n", "hostkeyalias [localhost]:" + open.Port(), "stricthostkeychecking true", "/secrets/key\n",
	} {
		must.StrContains(t, files.Read(t, bin, "settings"), want)
	}
}

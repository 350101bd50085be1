package artifact

import (
	"crypto/md5"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/agent/internal/taskfs/taskfstest"
	"github.com/drover-sched/drover/structs"
)

func TestWhereAFileLands(t *testing.T) {
	url := serve(t, "hi")
	for want, a := range map[string]structs.Artifact{
		"web/local/a b":      {Source: url + "/x/a%20b?token=1"},
		"web/local/dir/tool": {Source: url + "/tool", Destination: "local/dir", Mode: "any"},
		"web/local/bin/x":    {Source: url + "/tool", Destination: "/local/bin/x", Mode: "file"},
		"web/local/tool":     {Source: url + "/tool", Destination: "local", Mode: "file"},
		"alloc/data/named":   {Source: "http::" + url + "/tool?filename=named", Destination: "alloc/data"},
		"web/local/download": {Source: url},
	} {
		mustFetch(t, a, options{want: "hi"})
	}
	mustRefuse(t, structs.Artifact{Source: url + "/x", Destination: "../../outside"}, Limits{}, "leaves the allocation's directory")
}

func TestADownloadedProgramCanBeRun(t *testing.T) {
	for content, want := range map[string]fs.FileMode{"#!/bin/sh": 0o755, "\x7fELF...": 0o755, "# text": 0o644, "": 0o644} {
		for name, served := range map[string]string{"/tool": content, "/tool.gz": compress(t, "gz", content)} {
			config := mustFetch(t, structs.Artifact{Source: serve(t, served) + name}, options{"web/local/tool": content})
			must.Eq(t, want, taskfstest.Stat(t, config.Dirs.Local, "tool").Mode())
		}
	}
}

func TestChecksums(t *testing.T) {
	sum, other := fmt.Sprintf("%x", sha256.Sum256([]byte("hi"))), strings.Repeat("0", 64)
	url := serve(t, "hi") + "/linux/tool"
	for _, checksum := range []string{
		"sha256:" + sum, strings.ToUpper(sum), fmt.Sprintf("md5:%x", md5.Sum([]byte("hi"))),
		"file:" + serve(t, other+"  mac/tool\r\n"+sum+" *./linux/tool\r\n"+other+"  else\r\n"),
		"file:" + serve(t, "# sums\nSHA256 (tool) = "+sum), "file:" + serve(t, "\ufeff"+sum+"\n"),
	} {
		mustFetch(t, structs.Artifact{Source: url, Options: options{"checksum": checksum}}, options{"web/local/tool": "hi"})
	}
	for checksum, want := range map[string]string{
		"sha256:" + other: "the download has sha256:" + sum, "md5:" + sum: "option checksum is not",
		"file:" + serve(t, sum+"  else"): `no line for "tool"`, "file:/etc/passwd": "needs an HTTP",
	} {
		must.False(t, mustRefuse(t, structs.Artifact{Source: url + "?checksum=" + checksum}, Limits{}, want))
	}
	mustRefuse(t, structs.Artifact{Source: url + ".zip?checksum=" + other}, Limits{}, "checksum does not match")
}

func TestCredentialsGoOnlyToTheirServer(t *testing.T) {
	echo := func(w http.ResponseWriter, r *http.Request) {
		_, password, _ := r.BasicAuth()
		fmt.Fprintf(w, "%s|%s|%s|%s|%s", password, r.Header.Get("X-Token"), r.UserAgent(), r.Referer(), r.URL.RawQuery)
	}
	elsewhere := listen(t, echo)
	home := listen(t, func(w http.ResponseWriter, r *http.Request) {
		if to, ok := (options{"/near": "/echo", "/far": elsewhere})[r.URL.Path]; ok {
			http.Redirect(w, r, to, http.StatusFound)
			return
		}
		echo(w, r)
	})
	for name, want := range map[string]string{"echo": "p/w|t|ua||z=%2f&a=1&more=a+b", "near": "p/w|t|ua||", "far": "||ua||"} {
		mustFetch(t, structs.Artifact{
			Source:  strings.Replace(home, "//", "//me:p%2Fw@", 1) + "/" + name + "?z=%2f&archive=false&a=1",
			Headers: options{"X-Token": "t", "User-Agent": "ua"}, Options: options{"more": "a b"},
		}, options{"web/local/" + name: want})
	}
}

func TestFailures(t *testing.T) {
	gone := httptest.NewServer(nil)
	url := listen(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/busy":
			w.WriteHeader(http.StatusServiceUnavailable)
		case "/loop":
			http.Redirect(w, r, r.URL.String(), http.StatusFound)
		case "/ftp":
			http.Redirect(w, r, "ftp://hunter2@127.0.0.1/", http.StatusFound)
		case "/short":
			w.Header().Set("Content-Length", "9")
		case "/huge":
			w.Header().Set("Content-Length", "9999")
		case "/endless":
			_, _ = io.WriteString(w, strings.Repeat("x", 9999))
		default:
			http.NotFound(w, r)
		}
	})
	gone.Close()
	for _, c := range []struct {
		url, want string
		transient bool
	}{
		{url + "/none", "/none: the server answered 404 Not Found", false}, {url + "/busy", "503", true},
		{url + "/loop", "more than 10 times", false}, {url + "/ftp", "other than an HTTP", false},
		{url + "/short", "cut short", true}, {gone.URL, "refused", true},
		{url + "/huge", "limit of 100 bytes", false}, {url + "/endless", "limit of 100 bytes", false},
		{url + "/%zz", "URL is not valid", false},
	} {
		a := structs.Artifact{Source: strings.Replace(c.url, "//", "//hunter2:hunter2@", 1) + "?token=hunter2"}
		must.Eq(t, c.transient, mustRefuse(t, a, Limits{MaxBytes: 100}, c.want), must.Sprint(c.url))
	}
	mustRefuse(t, structs.Artifact{Source: url, Headers: options{"X": "hunter2\r\nY: 1"}}, Limits{}, "HTTP does not allow")
	silent := listen(t, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	must.True(t, mustRefuse(t, structs.Artifact{Source: silent}, Limits{Timeout: time.Millisecond}, "limit of 1ms"))
}

func TestCertificatesAreVerifiedUnlessInsecure(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	must.False(t, mustRefuse(t, structs.Artifact{Source: server.URL + "/x"}, Limits{}, "certificate"))
	mustFetch(t, structs.Artifact{Source: server.URL + "/x", Insecure: true}, options{"web/local/x": ""})
}

func TestTheAgentsProxyIsUsed(t *testing.T) {
	config := newConfig(t)
	config.Env = []string{"http_proxy=" + listen(t, func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.URL) })}
	must.NoError(t, Fetch(t.Context(), structs.Artifact{Source: "http://files.invalid/x"}, config))
	must.Eq(t, options{"web/local/x": "http://files.invalid/x"}, tree(t, config))
}

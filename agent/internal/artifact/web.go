package artifact

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"regexp"
	"strings"
	"time"

	"golang.org/x/net/http/httpproxy"

	"github.com/drover-sched/drover/agent/driver"
	"github.com/drover-sched/drover/structs"
)

const maxRedirects = 10

var dialer = net.Dialer{Timeout: 30 * time.Second, Control: guard}

// web makes an artifact's HTTP requests.
type web struct {
	transport *http.Transport
	proxy     func(*url.URL) (*url.URL, error)
	headers   map[string]string
}

func newWeb(a structs.Artifact, env []string) *web {
	either := func(name string) string { return cmp.Or(lookupEnv(env, name), lookupEnv(env, strings.ToLower(name))) }
	proxies := httpproxy.Config{HTTPProxy: either("HTTP_PROXY"), HTTPSProxy: either("HTTPS_PROXY"), NoProxy: either("NO_PROXY")}
	w := &web{proxy: proxies.ProxyFunc(), headers: a.Headers}
	w.transport = &http.Transport{
		Proxy:                 func(req *http.Request) (*url.URL, error) { return w.proxyFor(req.URL) },
		DialContext:           dialer.DialContext,
		TLSClientConfig:       &tls.Config{InsecureSkipVerify: a.Insecure},
		TLSHandshakeTimeout:   30 * time.Second,
		ResponseHeaderTimeout: 5 * time.Minute,
		DisableCompression:    true, // a checksum is of the bytes as they are stored
	}
	return w
}

func lookupEnv(env []string, name string) (value string) {
	for _, entry := range env {
		if rest, ok := strings.CutPrefix(entry, name+"="); ok {
			value = rest
		}
	}
	return value
}

func (w *web) close() { w.transport.CloseIdleConnections() }

// proxyFor also refuses a forbidden address, which a proxy would dial out of our sight.
func (w *web) proxyFor(u *url.URL) (*url.URL, error) {
	if addr, err := netip.ParseAddr(u.Hostname()); err == nil && isForbidden(addr) {
		return nil, errForbidden
	}
	return w.proxy(u)
}

// get returns a reply of 200. The credentials of home, and the artifact's headers,
// go only to home's server.
func (w *web) get(ctx context.Context, u, home *url.URL) (*http.Response, error) {
	for range maxRedirects + 1 {
		reply, err := w.transport.RoundTrip(w.request(ctx, u, home))
		if err != nil {
			return nil, networkError(err)
		}
		if reply.StatusCode == http.StatusOK {
			reply.Body = replyBody{reply.Body}
			return reply, nil
		}
		reply.Body.Close()
		if reply.StatusCode/100 != 3 {
			return nil, statusError(reply.StatusCode)
		}
		if u, err = reply.Location(); err != nil || !isHTTP(u) {
			return nil, errors.New("the server redirects to something other than an HTTP or HTTPS URL")
		}
	}
	return nil, fmt.Errorf("the server redirects more than %d times", maxRedirects)
}

func (w *web) request(ctx context.Context, u, home *url.URL) *http.Request {
	req := &http.Request{Method: http.MethodGet, URL: u, Header: http.Header{"User-Agent": {"drover"}}}
	trusted, user := isSameServer(home, u), u.User
	if trusted {
		user = cmp.Or(user, home.User)
	}
	if user != nil {
		password, _ := user.Password()
		req.SetBasicAuth(user.Username(), password)
	}
	for name, value := range w.headers {
		if trusted || strings.EqualFold(name, "User-Agent") || strings.EqualFold(name, "Accept") {
			req.Header.Set(name, value)
		}
	}
	req.Host = req.Header.Get("Host")
	return req.WithContext(ctx)
}

func isHTTP(u *url.URL) bool { return u.Scheme == "http" || u.Scheme == "https" }

func hostPort(u *url.URL) string {
	usual := map[string]string{"http": "80", "https": "443", "ssh": "22", "git": "9418"}
	return net.JoinHostPort(strings.ToLower(u.Hostname()), cmp.Or(u.Port(), usual[u.Scheme]))
}

// isSameServer allows for a move up from HTTP to HTTPS on the usual ports.
func isSameServer(home, u *url.URL) bool {
	if home.Scheme == "http" && u.Scheme == "https" {
		return home.Port() == "" && u.Port() == "" && strings.EqualFold(home.Host, u.Host)
	}
	return home.Scheme == u.Scheme && hostPort(home) == hostPort(u)
}

func statusError(code int) error {
	err := fmt.Errorf("the server answered %d %s", code, http.StatusText(code))
	if code >= 500 || code == http.StatusRequestTimeout || code == http.StatusTooManyRequests {
		return driver.Transient(err)
	}
	return err
}

func networkError(err error) error {
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok || errors.Is(err, errForbidden) {
		return err
	}
	if strings.Contains(err.Error(), "invalid header field") { // net/http has no type for it
		return errors.New("a header's name or value has characters that HTTP does not allow")
	}
	return driver.Transient(err)
}

// replyBody tells a failure of the network from one of the disk that it is copied to.
type replyBody struct{ io.ReadCloser }

func (b replyBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = driver.Transient(fmt.Errorf("the download was cut short: %w", err))
	}
	return n, err
}

var urlSecrets = regexp.MustCompile(`(://)[^/@\s]*@|\?[^\s'"]+`)

// scrub takes the credentials and queries out of the URLs in another program's message.
func scrub(message string) string { return urlSecrets.ReplaceAllString(message, "$1") }

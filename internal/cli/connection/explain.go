package connection

import (
	"cmp"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"

	"github.com/hashicorp/nomad/api"

	"github.com/drover-sched/drover/internal/pki"
)

// Explain puts a failed request in the user's terms, with what to do next. Any other error is returned as it is.
func (t Target) Explain(err error) error {
	if refusal, ok := errors.AsType[api.UnexpectedResponseError](err); ok {
		return t.explainRefusal(refusal.StatusCode(), refusal.Body())
	}
	if mismatch := t.explainTLS(err); mismatch != nil {
		return mismatch
	}
	if failure, ok := errors.AsType[*net.OpError](err); ok && failure.Op == "dial" {
		return fmt.Errorf("no agent answers at %s: %w\n%s", t.ShownAddress(), failure.Err, t.cureForSilence())
	}
	if failure, ok := errors.AsType[*url.Error](err); ok {
		// net/http has no type for these. The second is for a greeting that came before the request was sent.
		if text := failure.Err.Error(); strings.Contains(text, "malformed HTTP") || strings.HasPrefix(text, "readLoopPeekFailLocked: %!w(<nil>)") {
			return fmt.Errorf("what answers at %s does not speak HTTP, and may be an agent's RPC port\nUse its HTTP address, whose port is %s by default",
				t.ShownAddress(), defaultPort)
		}
		return fmt.Errorf("no reply from %s: %w\nCheck that the agent is still running, and that this is its HTTP address",
			t.ShownAddress(), failure.Err)
	}
	if _, garbled := err.(*json.SyntaxError); garbled { //nolint:errorlint // One that is wrapped is about a file of the user's.
		return t.notAnAgent()
	}
	return err
}

// cureForSilence suggests a development agent only where one could answer.
func (t Target) cureForSilence() string {
	address, err := url.Parse(t.Address)
	switch {
	case err == nil && address.Port() == "":
		return "The address has no port. An agent's is " + defaultPort + " by default"
	case err == nil && t.TLS == nil && (address.Hostname() == "localhost" || net.ParseIP(address.Hostname()).IsLoopback()):
		return "Start one with `drover agent -dev`, or name another with -address or DROVER_ADDR"
	}
	return "Check that it is running, or name another server of the cluster with -address or DROVER_ADDR"
}

func (t Target) notAnAgent() error {
	return fmt.Errorf("what answers at %s is not an agent's HTTP API\nCheck -address or DROVER_ADDR, and any proxy in between", t.ShownAddress())
}

// explainRefusal gives the agent's reason, and what to do about it.
func (t Target) explainRefusal(status int, body string) error {
	statusText := http.StatusText(status)
	reason := cmp.Or(strings.TrimSpace(body), "the agent answered "+statusText)
	aboutAccess := status == http.StatusForbidden && strings.HasPrefix(reason, "Permission denied")
	switch {
	case strings.HasPrefix(reason, "<"): // a web page
		return fmt.Errorf("%s: %w", statusText, t.notAnAgent())
	case status == http.StatusBadRequest && strings.HasPrefix(reason, "Client sent an HTTP request to an HTTPS server"):
		return fmt.Errorf("the agent at %s uses TLS\nUse %s, and name the cluster's authority with -ca-cert or DROVER_CACERT",
			t.ShownAddress(), strings.Replace(t.ShownAddress(), "http", "https", 1))
	case aboutAccess && t.Token == "":
		return fmt.Errorf("%s\nGive a token with -token or DROVER_TOKEN", reason)
	case aboutAccess && strings.HasSuffix(reason, "ACL token not found"):
		return fmt.Errorf("%s\n-token or DROVER_TOKEN must be the secret ID, not the accessor ID, of a token of this cluster that has not been deleted", reason)
	case aboutAccess:
		return fmt.Errorf("%s\nCheck the token that -token or DROVER_TOKEN gives, with `drover acl token self`", reason)
	case status == http.StatusTooManyRequests:
		return fmt.Errorf("%s\nThe agent is too busy for this request; try again in a moment", reason)
	case status == http.StatusServiceUnavailable && strings.HasSuffix(reason, "no stale answer either"):
		return fmt.Errorf("%s\nAsk a server that has kept running, or start those that are missing; this one's log says which it cannot reach\n"+
			"If their addresses have changed, restart one with -retry-join and the new ones", reason)
	case status == http.StatusServiceUnavailable && strings.HasPrefix(reason, "No cluster leader"):
		return fmt.Errorf("%s\nAn election takes seconds. If this lasts, see which servers are missing with `drover server members`, and read with -stale", reason)
	case status == http.StatusServiceUnavailable:
		return fmt.Errorf("%s\nThis may pass; try again in a moment", reason)
	}
	return errors.New(reason)
}

// explainTLS returns nil unless TLS is what failed.
func (t Target) explainTLS(err error) error {
	mismatch, ok := errors.AsType[pki.Mismatch](pki.Explain(err))
	var cure string
	switch {
	case mismatch == pki.ErrOnlyHere || errors.Is(err, http.ErrSchemeMismatch):
		return fmt.Errorf("the agent at %s does not use TLS\nUse %s, or set tls.http in its configuration",
			t.ShownAddress(), strings.Replace(t.ShownAddress(), "https", "http", 1))
	case !ok:
		return nil
	case mismatch == pki.ErrUnknownAuthority:
		cure = "\nName the cluster's authority with -ca-cert or DROVER_CACERT"
	case mismatch == pki.ErrWantsCertificate:
		cure = "\nGive -client-cert and -client-key, or set DROVER_CLIENT_CERT and DROVER_CLIENT_KEY"
	case mismatch == pki.ErrDistrusted:
		cure = "\nGive a -client-cert or DROVER_CLIENT_CERT from the cluster's present authority; `drover tls cert create -cli` makes one"
	case errors.As(err, new(x509.HostnameError)):
		cure = "\nUse one of those names in the address, or give it with -tls-server-name or DROVER_TLS_SERVER_NAME"
	}
	return fmt.Errorf("no secure connection to %s: %w%s", t.ShownAddress(), mismatch, cure)
}

// statusOf returns the HTTP status with which a request was refused, or 0.
func statusOf(err error) int {
	refusal, _ := errors.AsType[api.UnexpectedResponseError](err)
	return refusal.StatusCode()
}

// IsNotFound reports whether the agent has no such record.
func IsNotFound(err error) bool { return statusOf(err) == http.StatusNotFound }

// IsForbidden reports whether the token falls short.
func IsForbidden(err error) bool { return statusOf(err) == http.StatusForbidden }

// MayPass reports whether the same request could succeed later.
func MayPass(err error) bool {
	_, noReply := errors.AsType[*url.Error](err)
	return noReply || statusOf(err) == http.StatusServiceUnavailable || statusOf(err) == http.StatusTooManyRequests
}

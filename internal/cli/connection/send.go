package connection

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
)

// Send makes a request of any kind, and returns the reply whatever its status. The path
// begins with a slash. It follows no redirect, which could take the token elsewhere.
func (t Target) Send(ctx context.Context, method, path string, header http.Header, body io.Reader) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, strings.TrimSuffix(t.Address, "/")+path, body)
	if err != nil {
		return nil, err
	}
	request.Header, request.Close = header.Clone(), true
	if t.Token != "" && header.Get("X-Nomad-Token") == "" && header.Get("Authorization") == "" {
		request.Header.Set("X-Nomad-Token", t.Token)
	}
	client := cmp.Or(httpsClient(t.TLS), &http.Client{})
	client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return client.Do(request)
}

// maxReasonBytes is how much of a refusal is read.
const maxReasonBytes = 64 << 10

// Refusal explains a reply to [Target.Send] that is no success, and is otherwise nil.
func (t Target) Refusal(reply *http.Response) error {
	if reply.StatusCode < http.StatusMultipleChoices {
		return nil
	}
	if to := reply.Header.Get("Location"); to != "" {
		return fmt.Errorf("%s: ask for %s instead", reply.Status, to)
	}
	reason, _ := io.ReadAll(io.LimitReader(reply.Body, maxReasonBytes)) // the status says enough
	return fmt.Errorf("%s: %w", reply.Status, t.explainRefusal(reply.StatusCode, string(reason)))
}

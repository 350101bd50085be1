package connection

import (
	"cmp"
	"context"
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
	if t.Token != "" && header.Get("X-Nomad-Token") == "" {
		request.Header.Set("X-Nomad-Token", t.Token)
	}
	client := cmp.Or(httpsClient(t.TLS), &http.Client{})
	client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return client.Do(request)
}

package services

import (
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"

	"github.com/drover-sched/drover/structs"
)

const (
	maxHeaderBytes = 64 << 10
	userAgent      = "Drover Health Check"
)

func probeHTTP(ctx context.Context, d *definition) (outcome, error) {
	request, err := d.httpRequest(ctx)
	if err != nil {
		return outcome{}, err
	}
	client := http.Client{Transport: d.transport(ctx)}
	reply, err := client.Do(request)
	if err != nil {
		return outcome{}, err
	}
	defer reply.Body.Close()
	body, _ := io.ReadAll(io.LimitReader(reply.Body, maxOutput)) // The status decides, even if the body breaks off.
	code := reply.StatusCode
	result := outcome{verdict: structs.CheckFailing, summary: httpStatus(code), output: string(body), httpCode: code}
	if code/100 == 2 {
		result.verdict = structs.CheckPassing
	} else if code == http.StatusTooManyRequests {
		result.verdict = structs.CheckWarning
	}
	return result, nil
}

func httpStatus(code int) string {
	return strings.TrimSpace(fmt.Sprintf("HTTP %d %s", code, http.StatusText(code)))
}

func (d *definition) httpRequest(ctx context.Context) (*http.Request, error) {
	// The slash keeps whatever the path holds from being read as part of the host.
	target := d.Protocol + "://" + d.target + "/" + strings.TrimPrefix(d.Path, "/")
	request, err := http.NewRequestWithContext(ctx, d.Method, target, strings.NewReader(d.Body))
	if err != nil {
		return nil, err
	}
	for name, values := range d.Header {
		for _, value := range values {
			request.Header.Add(name, value)
		}
	}
	if host := request.Header.Get("Host"); host != "" {
		request.Host = host
	}
	for name, value := range map[string]string{"User-Agent": userAgent, "Accept": "text/plain, text/*, */*"} {
		if request.Header.Get(name) == "" {
			request.Header.Set(name, value)
		}
	}
	return request, nil
}

// transport serves one run, and uses no proxy. Each run connects afresh, since
// an old connection can outlive a server's ability to accept new ones.
func (d *definition) transport(run context.Context) *http.Transport {
	return &http.Transport{
		// Left to itself, a transport goes on dialling and shaking hands after its request has ended.
		DialContext: func(_ context.Context, network, address string) (net.Conn, error) {
			conn, err := new(net.Dialer).DialContext(run, network, address)
			if err == nil {
				context.AfterFunc(run, func() { _ = conn.Close() })
			}
			return conn, err
		},
		TLSClientConfig:        &tls.Config{ServerName: d.TLSServerName, InsecureSkipVerify: d.TLSSkipVerify},
		ForceAttemptHTTP2:      true,
		DisableKeepAlives:      true,
		DisableCompression:     true,
		MaxResponseHeaderBytes: maxHeaderBytes,
	}
}

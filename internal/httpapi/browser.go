package httpapi

import (
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"

	"github.com/drover-sched/drover/internal/fieldpath"
	"github.com/drover-sched/drover/structs"
)

// checkBrowser keeps a web page from using its visitor's access to the API,
// either directly or by pointing its own name at a loopback address.
func (h *handler) checkBrowser(r *http.Request) error {
	if h.origins.Check(withEffect(r)) != nil {
		return structs.ErrDenied.Withf("Origin: a page from another origin may not write to this API")
	}
	local, _ := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
	if local != nil && local.IP.IsLoopback() && !h.isOwnHost(r.Host) {
		return structs.ErrDenied.Withf("Host: %s is not served on a loopback address; use localhost or an IP address", fieldpath.Quote(r.Host))
	}
	return nil
}

// withEffect has a websocket judged as the write that it is, though it opens with a GET.
func withEffect(r *http.Request) *http.Request {
	if r.Header.Get("Upgrade") == "" {
		return r
	}
	write := *r
	write.Method = http.MethodPost
	return &write
}

// isOwnHost reports whether a Host header is one that no stranger's DNS controls.
func (h *handler) isOwnHost(header string) bool {
	host := strings.ToLower(strings.TrimSuffix((&url.URL{Host: header}).Hostname(), "."))
	_, notAnAddress := netip.ParseAddr(host)
	return notAnAddress == nil || host == "" || host == "localhost" || strings.HasSuffix(host, ".localhost") ||
		strings.EqualFold(host, h.config.Name)
}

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
	if !followsLink(r) && h.origins.Check(asWrite(r)) != nil {
		return structs.ErrDenied.Withf("Origin: a page from another origin may not use this API")
	}
	// The connection's address counts, not the listener's, which may be 0.0.0.0. Over
	// TLS the browser has checked the name against the certificate.
	local, _ := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
	if r.TLS == nil && local != nil && local.IP.IsLoopback() && !h.isOwnHost(r.Host) {
		return structs.ErrDenied.Withf("Host: %s is not served on a loopback address; use localhost or an IP address", fieldpath.Quote(r.Host))
	}
	return nil
}

// followsLink reports whether a reply will fill a tab of its own, where no other page can read it.
func followsLink(r *http.Request) bool {
	return r.Method == http.MethodGet && r.Header.Get("Sec-Fetch-Dest") == "document" && r.Header.Get("Upgrade") == ""
}

// asWrite has any request judged as strictly as a write. A websocket opens with a
// GET, and even a read's status and duration tell a page something.
func asWrite(r *http.Request) *http.Request {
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

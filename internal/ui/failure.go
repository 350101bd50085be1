package ui

import (
	"errors"
	"net"
	"net/http"
	"net/url"

	"github.com/drover-sched/drover/internal/acl/gate"
	"github.com/drover-sched/drover/internal/words"
	"github.com/drover-sched/drover/structs"
)

type failureView struct {
	Status                 int
	Title, Message, Advice string
	SignIn                 string // a link, if another token might help
	Back                   string // a link to the page whose form was refused
}

var failureWording = map[int]failureView{
	http.StatusBadRequest:         {Title: "That request is not valid", Advice: "Nothing was changed. Go back, and correct it."},
	http.StatusForbidden:          {Title: "Not allowed", Advice: "Sign in with a token that has this right, or ask an operator for one."},
	http.StatusNotFound:           {Title: "Not found", Advice: "It may have been purged or garbage-collected, or the link may be mistyped."},
	http.StatusConflict:           {Title: "That cannot be done now", Advice: "Nothing was changed. Go back to see how things stand."},
	http.StatusTooManyRequests:    {Title: "The server is busy", Advice: "Nothing was changed. Try again in a few seconds."},
	http.StatusServiceUnavailable: {Title: "The cluster is not answering", Advice: "It may be electing a leader. Try again in a few seconds."},
}

// fail answers with an error page, or leads a visitor who has no token to the sign-in form.
func (v *visit) fail(err error) {
	err = gate.Explain(v.ctx, err)
	denied := errors.Is(err, structs.ErrDenied) && v.Gate != nil
	if denied && v.reads() && v.secret() == "" {
		_ = v.redirect(v.signInLink())
		return
	}
	status := v.Front.Status(err)
	view, worded := failureWording[status]
	if !worded {
		view.Title = http.StatusText(status)
	}
	if view.Status, view.Message = status, err.Error(); denied {
		view.SignIn = v.signInLink()
	}
	if !v.reads() && v.r.Referer() != "" && v.r.URL.Path != runPath { // Only the browser's own way back restores a draft.
		view.Back = withinUI(v.r.Referer())
	}
	if err := v.render(status, "failure", view.Title, view); err != nil {
		http.Error(v.w, view.Message, status)
	}
	if status == http.StatusInternalServerError {
		v.Logger.Error("page failed", "path", v.r.URL.EscapedPath(), "error", words.OneLine(view.Message))
	}
}

// showNoServer points from a node to the same page on its servers. A node knows only
// their RPC addresses, so the links suppose that they serve HTTP as it does.
func showNoServer(v *visit) error {
	var links []*url.URL
	for _, address := range v.Servers {
		link := *v.r.URL
		link.Scheme, link.Host = "http", (&url.URL{Host: address}).Hostname()
		if v.r.TLS != nil {
			link.Scheme = "https"
		}
		if _, port, err := net.SplitHostPort(v.r.Host); err == nil {
			link.Host = net.JoinHostPort(link.Host, port)
		}
		if link.Host != v.r.Host { // A server on this host has another port.
			links = append(links, &link)
		}
	}
	return v.show("no_server", "This agent is only a node", links)
}

package ui

import (
	"cmp"
	"encoding/base64"
	"errors"
	"net/http"
	"net/url"
	"strings"

	"github.com/drover-sched/drover/internal/acl"
	"github.com/drover-sched/drover/internal/acl/gate"
	"github.com/drover-sched/drover/internal/words"
	"github.com/drover-sched/drover/structs"
)

// The server keeps no sessions. All that it knows of a browser is in these cookies, so any server can answer.
const (
	tokenCookie  = "drover_token"
	noticeCookie = "drover_notice" // what the last action did, for the page that follows it
	themeCookie  = "drover_theme"
)

// The lives of cookies, in seconds.
const (
	untilBrowserCloses = 0
	expired            = -1
	aMinute            = 60
	aYear              = 365 * 24 * 60 * 60
)

// maxNoticeBytes leaves a notice within the 4 KiB that a browser keeps of a cookie.
const maxNoticeBytes = 2048

func (v *visit) cookie(name string) string {
	cookie, err := v.r.Cookie(name)
	if err != nil {
		return ""
	}
	value, _ := base64.RawURLEncoding.DecodeString(cookie.Value) // A damaged token is refused as any wrong one is.
	return string(value)
}

// setCookie keeps a cookie from scripts, from the API and from other sites' forms.
func (v *visit) setCookie(name, value string, life int) {
	http.SetCookie(v.w, &http.Cookie{
		Name: name, Value: base64.RawURLEncoding.EncodeToString([]byte(value)), MaxAge: life, Path: "/ui",
		HttpOnly: true, SameSite: http.SameSiteLaxMode, Secure: v.r.TLS != nil || v.r.Header.Get("X-Forwarded-Proto") == "https",
	})
}

func (v *visit) secret() string { return cmp.Or(v.Front.Secret(v.r), v.cookie(tokenCookie)) }

// account is who is visiting, for the frame.
type account struct {
	Enabled  bool // access control is on
	SignedIn bool
	Name     string // of the token, if it is known
	SignIn   string // a link, if there is no token yet
}

func (v *visit) account() account {
	a := account{Enabled: v.Gate != nil, SignedIn: v.cookie(tokenCookie) != ""}
	if v.secret() == "" && v.r.URL.Path != signInPath {
		a.SignIn = v.signInLink()
	}
	if caller := v.caller(); caller != nil && caller.Token != nil {
		a.Name = cmp.Or(caller.Token.Name, "Token "+words.ShortID(caller.Token.AccessorID))
	}
	return a
}

// signInLink leads back to this page once its visitor has signed in, or to the one whose form was posted.
func (v *visit) signInLink() string {
	next := v.r.URL.RequestURI()
	switch {
	case !v.reads():
		next = withinUI(v.r.Referer())
	case next == jobsPath: // It is where everyone without a token is led, and may be of no use with one.
		return signInPath
	}
	return signInPath + "?" + url.Values{"next": {next}}.Encode()
}

type signInView struct {
	Enabled bool
	Refusal string
}

func showSignIn(v *visit) error {
	return v.show("sign_in", "Sign in", signInView{Enabled: v.Gate != nil})
}

func signIn(v *visit) error {
	if v.Gate == nil {
		return acl.ErrDisabled
	}
	secret := strings.TrimSpace(v.form.Get("token"))
	err := structs.ErrDenied.Withf("Enter a token's secret ID.")
	if secret != "" {
		_, err = v.Gate.Admit(v.r.Context(), gate.Request{Secret: secret, Rule: acl.Known})
	}
	if errors.Is(err, structs.ErrDenied) {
		return v.render(http.StatusForbidden, "sign_in", "Sign in", signInView{Enabled: true, Refusal: err.Error()})
	}
	if err != nil {
		return err
	}
	v.setCookie(tokenCookie, secret, untilBrowserCloses)
	return v.redirect(withinUI(v.query.Get("next")))
}

func signOut(v *visit) error {
	v.setCookie(tokenCookie, "", expired)
	return v.redirect(signInPath)
}

// withinUI keeps only the path and query of an address, so that no link can lead through the UI to another site.
func withinUI(address string) string {
	parsed, err := url.Parse(address)
	if err != nil || !strings.HasPrefix(parsed.EscapedPath(), homePath) {
		return homePath
	}
	return parsed.RequestURI()
}

// notice is what an action did, and then a line for each warning.
type notice string

const warningLead = "\nWarning: "

// Tone keeps warnings from being read as good news.
func (n notice) Tone() string {
	if strings.Contains(string(n), warningLead) {
		return toneOf("warning")
	}
	return toneOf("success")
}

// done ends an action: it leads to a page, which says what happened.
func (v *visit) done(to, text string, warnings ...structs.Problem) error {
	for _, warning := range warnings {
		text += warningLead + warning.String()
	}
	v.setCookie(noticeCookie, clip(maxNoticeBytes, text), aMinute)
	return v.redirect(to)
}

func (v *visit) takeNotice() notice {
	text := v.cookie(noticeCookie)
	if text == "" || v.refreshes() {
		return ""
	}
	v.setCookie(noticeCookie, "", expired)
	return notice(text)
}

type theme string

const (
	systemTheme theme = "system"
	lightTheme  theme = "light"
	darkTheme   theme = "dark"
)

func themeOf(name string) theme {
	if t := theme(name); t == lightTheme || t == darkTheme {
		return t
	}
	return systemTheme
}

func (v *visit) theme() theme { return themeOf(v.cookie(themeCookie)) }

func setTheme(v *visit) error {
	v.setCookie(themeCookie, string(themeOf(v.form.Get("theme"))), aYear)
	return v.redirect(withinUI(v.r.Referer()))
}

package console

import (
	"net/http"
	"net/url"
	"path"
	"strings"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/access"
	"github.com/hookcell/hookcell/host/internal/signin"
)

const (
	cookieName     = "hookcell_console"
	maxSignInBytes = 64 << 10
)

func (c *console) anyone(serve func(*visit)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { serve(&visit{console: c, w: w, r: r}) })
}

func (c *console) signedIn(serve func(*visit)) http.Handler {
	return c.anyone(func(v *visit) {
		switch problem := v.authenticate(); {
		case problem == nil:
			serve(v)
		case problem.Is(api.ErrUnauthenticated) && v.wantsPage():
			v.redirect(v.link("/sign-in", "next", v.r.URL.RequestURI()))
		default:
			v.fail(problem)
		}
	})
}

func (v *visit) authenticate() (problem *api.Error) {
	credential, err := v.SignIns.Credential(v.r.Context(), v.cookie())
	if err != nil {
		return v.declare(err)
	}
	v.credential = credential
	v.caller, problem = v.Pipeline.Authorize(v.r.Context(), credential, "")
	return problem
}

func (v *visit) cookie() string {
	if cookie, err := v.r.Cookie(cookieName); err == nil {
		return cookie.Value
	}
	return ""
}

func (v *visit) setCookie(value string, maxAge int) {
	// Where a proxy ends TLS, only it or the browser knows.
	secure := v.r.TLS != nil || v.r.Header.Get("X-Forwarded-Proto") == "https" || strings.HasPrefix(v.r.Header.Get("Origin"), "https:")
	// Lax lets a link in a chat open a page. No GET changes anything.
	http.SetCookie(v.w, &http.Cookie{
		Name: cookieName, Value: value, Path: v.root, MaxAge: maxAge, HttpOnly: true, Secure: secure, SameSite: http.SameSiteLaxMode,
	})
}

func signInPage(v *visit) {
	if code := v.r.URL.Query().Get("code"); code != "" {
		v.redeem(code)
		return
	}
	v.showSignIn(http.StatusOK)
}

// signInByToken makes a link and spends it, so both ways in are audited alike.
func signInByToken(v *visit) {
	v.r.Body = http.MaxBytesReader(v.w, v.r.Body, maxSignInBytes)
	v.credential = access.FromSecret(v.r.PostFormValue("token"))
	link := read(v, api.ConsoleLink, api.None{})
	if v.problem != nil {
		v.showSignIn(v.problem.Status)
		return
	}
	v.redeem(link.Code)
}

func (v *visit) redeem(code string) {
	cookie, err := v.SignIns.Redeem(v.r.Context(), code)
	if err != nil {
		v.problem = v.declare(err)
		v.showSignIn(v.problem.Status)
		return
	}
	v.setCookie(cookie, int(signin.Lifetime.Seconds()))
	v.redirect(v.next())
}

// next is the page of the console that the browser was on its way to.
func (v *visit) next() string {
	wanted, err := url.Parse(v.r.URL.Query().Get("next"))
	if err != nil || !strings.HasPrefix(path.Clean(wanted.Path), v.root+"/") {
		return v.root
	}
	return (&url.URL{Path: path.Clean(wanted.Path), RawQuery: wanted.RawQuery}).String()
}

func (v *visit) showSignIn(status int) {
	v.send(status, "sign-in", struct {
		Next    string
		Problem *api.Error
	}{v.next(), v.problem})
}

func signOut(v *visit) {
	if problem := v.authenticate(); problem == nil {
		if err := v.SignIns.End(v.r.Context(), v.cookie()); err != nil {
			v.fail(v.declare(err))
			return
		}
	} else if !problem.Is(api.ErrUnauthenticated) {
		v.fail(problem)
		return
	}
	v.setCookie("", -1)
	v.redirect(v.link("/sign-in"))
}

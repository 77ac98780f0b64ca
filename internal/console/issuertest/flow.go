package issuertest

import (
	"crypto/rand"
	"html/template"
	"maps"
	"net/http"
	"net/url"
	"slices"

	"golang.org/x/oauth2"
)

// grant is what an authorization code stands for.
type grant struct {
	user, nonce, challenge, redirect string
}

var signInPage = template.Must(template.New("").Parse(`<!doctype html><html lang="en"><title>Test issuer</title><h1>Sign in as</h1>
{{range .Users}}<p><a id="user-{{.}}" href="{{$.URL}}&user={{.}}">{{.}}</a></p>{{end}}`))

// authorize shows the page, or, given ?user=, sends that user back to the client. An unknown one is denied.
func (i *Issuer) authorize(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	back, err := url.Parse(query.Get("redirect_uri"))
	if err != nil || query.Get("client_id") != ClientID || query.Get("response_type") != "code" || query.Get("code_challenge_method") != "S256" {
		http.Error(w, "this issuer has one client, and only the code flow with PKCE", http.StatusBadRequest)
		return
	}
	i.mu.Lock()
	defer i.mu.Unlock()
	if !query.Has("user") {
		_ = signInPage.Execute(w, struct {
			URL   string
			Users []string
		}{r.URL.RequestURI(), slices.Sorted(maps.Keys(i.users))})
		return
	}
	answer := url.Values{"state": {query.Get("state")}}
	if user, known := i.users[query.Get("user")]; known {
		code := rand.Text()
		i.codes[code] = grant{user: user.Name, nonce: query.Get("nonce"), challenge: query.Get("code_challenge"), redirect: back.String()}
		answer.Set("code", code)
	} else {
		answer.Set("error", "access_denied")
	}
	back.RawQuery = answer.Encode()
	http.Redirect(w, r, back.String(), http.StatusSeeOther)
}

func (i *Issuer) exchange(w http.ResponseWriter, r *http.Request) {
	if id, secret, _ := r.BasicAuth(); id != ClientID || secret != ClientSecret {
		writeJSON(w, http.StatusUnauthorized, map[string]string{"error": "invalid_client"})
		return
	}
	i.mu.Lock()
	defer i.mu.Unlock()
	granted := i.redeem(r)
	user, known := i.users[granted.user]
	if !known {
		writeJSON(w, http.StatusBadRequest, map[string]string{"error": "invalid_grant"})
		return
	}
	answer := map[string]string{"token_type": "Bearer", "access_token": rand.Text(), "id_token": i.sign(user, granted.nonce)}
	if !user.NoRefresh {
		answer["refresh_token"] = rand.Text()
		i.refreshTokens[answer["refresh_token"]] = user.Name
	}
	writeJSON(w, http.StatusOK, answer)
}

// redeem uses up the request's code or refresh token. The grant is empty if that is not valid.
func (i *Issuer) redeem(r *http.Request) grant {
	if r.FormValue("grant_type") == "refresh_token" {
		defer delete(i.refreshTokens, r.FormValue("refresh_token"))
		return grant{user: i.refreshTokens[r.FormValue("refresh_token")]}
	}
	granted := i.codes[r.FormValue("code")]
	delete(i.codes, r.FormValue("code"))
	if granted.challenge != oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier")) || granted.redirect != r.FormValue("redirect_uri") {
		return grant{}
	}
	return granted
}

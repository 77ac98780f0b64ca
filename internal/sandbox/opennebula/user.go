package opennebula

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/omnebula/omnebula/internal/sandbox/opennebula/template"
)

type user struct {
	id         int
	name       string
	password   string
	group      *group
	attributes template.Template
	// tokens maps each login token to its expiry in Unix time, or to never.
	tokens map[string]int64
	limits map[counter]int
	// cannotCreate holds the tags of the kinds that the user has no right to create.
	cannotCreate map[string]bool
}

const (
	never = -1
	self  = -1
	// merge is the mode of an update that keeps what the call leaves out.
	merge = 1
)

func (c *cloud) addUser(id int, name, password string, g *group) *user {
	u := &user{id: id, name: name, password: password, group: g, tokens: map[string]int64{}, limits: map[counter]int{}}
	u.cannotCreate = map[string]bool{routerKind.tag: true}
	u.attributes.Set("TOKEN_PASSWORD", digest(rand.Text()))
	c.users = append(c.users, u)
	return u
}

func (u *user) admin() bool { return u.group.id == adminGroupID }

func (u *user) is(other *user) bool { return u == other }

func (u *user) mayCreate(k kind) error {
	if u.cannotCreate[k.tag] && !u.admin() {
		return forbid(u, "Not authorized to perform CREATE %s.", k.tag)
	}
	return nil
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:])
}

func (c *cloud) findUser(match func(*user) bool) *user {
	if i := slices.IndexFunc(c.users, match); i >= 0 {
		return c.users[i]
	}
	return nil
}

func (c *cloud) userNamed(name string) *user {
	return c.findUser(func(u *user) bool { return u.name == name })
}

// authenticate returns the user whose password or live token the session holds, or nil.
func (c *cloud) authenticate(session string) *user {
	name, secret, _ := strings.Cut(session, ":")
	u := c.userNamed(name)
	if u == nil {
		return nil
	}
	expiry, isToken := u.tokens[secret]
	if secret == u.password || isToken && (expiry == never || c.now.Unix() < expiry) {
		return u
	}
	return nil
}

func (c *cloud) getUser(id int, caller *user, r right) (*user, error) {
	u := c.findUser(func(u *user) bool { return u.id == id })
	if u == nil {
		return nil, missing(userKind, id)
	}
	return u, (&object{id: u.id, owner: u, mode: ownerUse | ownerManage}).authorize(userKind, caller, r)
}

func (c *cloud) userInfo(req *request) (any, error) {
	id := req.number(1)
	if id == self {
		id = req.caller.id
	}
	u, err := c.getUser(id, req.caller, view)
	if err != nil {
		return nil, err
	}
	var tokens strings.Builder
	for _, token := range slices.Sorted(maps.Keys(u.tokens)) {
		tokens.WriteString(element("LOGIN_TOKEN", field("TOKEN", token), field("EXPIRATION_TIME", u.tokens[token]), field("EGID", -1)))
	}
	return element("USER",
		field("ID", u.id), field("GID", u.group.id), idList("GROUPS", []int{u.group.id}), field("GNAME", u.group.name),
		field("NAME", u.name), cdata("PASSWORD", digest(u.password)), cdata("AUTH_DRIVER", "core"), field("ENABLED", 1),
		tokens.String(), element("TEMPLATE", u.attributes.XML()),
		quotaXML(u.limits, c.usage(u.is)), element("DEFAULT_USER_QUOTAS", quotaXML(nil, nil))), nil
}

func (c *cloud) userUpdate(req *request) (any, error) {
	u, err := c.getUser(req.number(1), req.caller, manage)
	if err != nil {
		return nil, err
	}
	return u.id, update(&u.attributes, req)
}

// applyUpdate replaces the attributes or merges into them. What cannot be stored is dropped without a word.
func applyUpdate(attributes *template.Template, given template.Template, mode int) error {
	switch {
	case mode < 0 || mode > merge:
		return refuse(codeAPI, "Wrong update type")
	case !given.Storable():
	case mode == merge:
		attributes.Merge(given)
	default:
		*attributes = given
	}
	return nil
}

// userLogin issues a token, or with a lifetime of 0 withdraws one or all.
func (c *cloud) userLogin(req *request) (any, error) {
	u, token, lifetime := c.userNamed(req.text(1)), req.text(2), req.number(3)
	if u == nil {
		return nil, refuse(codeNoExists, "Error getting user Pool.")
	}
	if _, err := c.getUser(u.id, req.caller, manage); err != nil {
		return nil, err
	}
	if lifetime < never {
		return nil, refuse(codeAPI, "Wrong valid period for token")
	}
	if lifetime == 0 {
		return token, u.withdraw(token)
	}
	if token == "" {
		token = digest(rand.Text())
	}
	u.tokens[token] = never
	if lifetime != never {
		u.tokens[token] = c.now.Add(time.Duration(lifetime) * time.Second).Unix()
	}
	return token, nil
}

func (u *user) withdraw(token string) error {
	if token == "" {
		clear(u.tokens)
	} else if _, ok := u.tokens[token]; !ok {
		return refuse(codeAPI, "Could not find token: %s", token)
	}
	delete(u.tokens, token)
	return nil
}

package openchami

import (
	"crypto/rand"
	"net/http"
	"strings"
)

// One listener stands for all BMCs, so that 10,000 nodes need no 10,000 ports. Each node is a system named by its xname.
const (
	redfishPath  = "/redfish/v1"
	systemsPath  = redfishPath + "/Systems"
	sessionsPath = "/SessionService/Sessions"
	resetPath    = "/Actions/ComputerSystem.Reset"
)

func link(path string) object { return object{"@odata.id": path} }

func members(path string, ids []string) reply {
	return answer(http.StatusOK, object{
		"@odata.id": path, "Members@odata.count": len(ids), "Members": each(ids, func(id string) object { return link(path + "/" + id) }),
	})
}

func redfishError(status int, message string) reply {
	const code = "Base.1.12.GeneralError"
	return answer(status, object{"error": object{"code": code, "message": message, "@Message.ExtendedInfo": []object{{"MessageId": code, "Message": message}}}})
}

func (s *Server) routeRedfish(rt router) {
	rt.public("GET /{$}", func(*http.Request) reply {
		return answer(http.StatusOK, object{
			"@odata.id": redfishPath + "/", "@odata.type": "#ServiceRoot.v1_5_0.ServiceRoot", "Id": "RootService", "Name": "Root Service",
			"RedfishVersion": "1.11.0", "Systems": link(systemsPath), "Links": object{"Sessions": link(redfishPath + sessionsPath)},
		})
	})
	rt.public("POST "+sessionsPath, taking(redfishError, func(_ *http.Request, login struct{ UserName, Password string }) reply {
		if login.UserName != BMCUser || login.Password != BMCPassword {
			return redfishError(http.StatusUnauthorized, "The credentials are not valid.")
		}
		id := rand.Text()
		s.sessions[id] = id + "." + rand.Text()
		path := redfishPath + sessionsPath + "/" + id
		return answer(http.StatusCreated, link(path)).with("Location", path).with("X-Auth-Token", s.sessions[id])
	}))
	rt.public("DELETE "+sessionsPath+"/{id}", s.loggedIn(func(r *http.Request) reply {
		delete(s.sessions, r.PathValue("id"))
		return empty(http.StatusNoContent)
	}))
	rt.public("GET /Systems", s.loggedIn(func(*http.Request) reply { return members(systemsPath, keysOrAll(s.hosts, nil)) }))
	rt.public("GET /Systems/{id}", s.withSystem(getSystem))
	rt.public("PATCH /Systems/{id}", s.withSystem(patchSystem))
	rt.public("POST /Systems/{id}"+resetPath, s.withSystem(s.reset))
	rt.public("GET /Systems/{id}/EthernetInterfaces", s.withSystem(listNICs))
	rt.public("GET /Systems/{id}/EthernetInterfaces/{nic}", s.withSystem(getNIC))
}

func (s *Server) loggedIn(handle handler) handler {
	return func(r *http.Request) reply {
		user, password, _ := r.BasicAuth()
		token := r.Header.Get("X-Auth-Token")
		id, _, _ := strings.Cut(token, ".")
		if user == BMCUser && password == BMCPassword || token != "" && s.sessions[id] == token {
			return handle(r)
		}
		return redfishError(http.StatusUnauthorized, "The credentials are missing or not valid.")
	}
}

func (s *Server) withSystem(handle func(*http.Request, *host) reply) handler {
	return func(r *http.Request) reply {
		h := s.hosts[r.PathValue("id")]
		if h != nil && h.bmcUnreachable {
			return dropped
		}
		return s.loggedIn(func(r *http.Request) reply {
			if h == nil {
				return redfishError(http.StatusNotFound, "There is no such system.")
			}
			return handle(r, h)
		})(r)
	}
}

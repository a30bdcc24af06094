package githubtest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// State is the repository. Its default branch is "main".
type State struct {
	MainSHA string
	// Permissions holds admin, write or read by login.
	Permissions map[string]string
	// Pull answers for every pull request number.
	Pull Pull
	// Patches holds the hunks of the pull request's files.
	Patches map[string]string

	Comments, Reviews, PullRequests []Post
}

// Pull is an existing pull request into main.
type Pull struct{ SHA, Branch, Repository string }

// Post is a comment, a review or a new pull request.
type Post struct {
	ID                int
	Number            string
	Body              string
	Commit            string `json:"commit_id"`
	Event             string
	Comments          []LineComment
	Title, Head, Base string
}

// LineComment is a part of a review.
type LineComment struct {
	Path string
	Line int
	Body string
}

func (s *Server) newRoutes() *http.ServeMux {
	mux := http.NewServeMux()
	handle := func(method, path string, handler http.HandlerFunc) {
		mux.HandleFunc(method+" /repos/"+Repository+path, handler)
	}
	get := func(path string, answer func(*http.Request) object) {
		handle(http.MethodGet, path, func(w http.ResponseWriter, r *http.Request) { respond(w, http.StatusOK, answer(r)) })
	}
	mux.HandleFunc("POST /app/installations/7/access_tokens", s.mintToken)
	get("/installation", func(*http.Request) object { return object{"id": 7} })
	get("", func(*http.Request) object { return object{"default_branch": "main"} })
	get("/branches/main", func(*http.Request) object { return object{"commit": object{"sha": s.state.MainSHA}} })
	get("/collaborators/{login}/permission", func(r *http.Request) object {
		level := cmp.Or(s.state.Permissions[r.PathValue("login")], "none")
		return object{"permission": level, "role_name": level}
	})
	get("/pulls/{number}", s.pull)
	get("/compare/{range}", s.compare)
	for path, posts := range map[string]*[]Post{
		"/issues/{number}/comments": &s.state.Comments,
		"/pulls/{number}/reviews":   &s.state.Reviews,
		"/pulls":                    &s.state.PullRequests,
	} {
		handle(http.MethodGet, path, func(w http.ResponseWriter, r *http.Request) { s.list(w, r, *posts) })
		handle(http.MethodPost, path, func(w http.ResponseWriter, r *http.Request) { s.create(w, r, posts) })
	}
	handle(http.MethodPatch, "/issues/comments/{id}", s.edit)
	return mux
}

func (s *Server) pull(*http.Request) object {
	pull := s.state.Pull
	return object{
		"state": "open",
		"head":  object{"sha": pull.SHA, "ref": pull.Branch, "repo": object{"full_name": cmp.Or(pull.Repository, Repository)}},
		"base":  object{"sha": s.state.MainSHA, "ref": "main", "repo": object{"full_name": Repository}},
	}
}

func (s *Server) compare(*http.Request) object {
	files := []object{}
	for name, patch := range s.state.Patches {
		files = append(files, object{"filename": name, "patch": patch})
	}
	return object{"files": files}
}

func (s *Server) show(p Post) object {
	return object{"id": p.ID, "body": p.Body, "html_url": fmt.Sprintf("%s/%s/posts/%d", s.site, Repository, p.ID)}
}

func (s *Server) list(w http.ResponseWriter, r *http.Request, posts []Post) {
	query := r.URL.Query()
	found := []object{}
	for _, p := range posts {
		if p.Number == r.PathValue("number") && (!query.Has("head") || query.Get("head") == "acme:"+p.Head) {
			found = append(found, s.show(p))
		}
	}
	size, _ := strconv.Atoi(cmp.Or(query.Get("per_page"), "30"))
	page, _ := strconv.Atoi(cmp.Or(query.Get("page"), "1"))
	if page*size < len(found) {
		w.Header().Set("Link", fmt.Sprintf(`<%s%s?page=%d>; rel="next"`, s.URL, r.URL.Path, page+1))
	}
	respond(w, http.StatusOK, found[min((page-1)*size, len(found)):min(page*size, len(found))])
}

func (s *Server) create(w http.ResponseWriter, r *http.Request, posts *[]Post) {
	post, ok := s.read(w, r)
	if !ok {
		return
	}
	post.ID, post.Number = 1000+len(s.exchanges), r.PathValue("number")
	*posts = append(*posts, post)
	status := http.StatusCreated
	if strings.HasSuffix(r.URL.Path, "/reviews") {
		status = http.StatusOK
	}
	respond(w, status, s.show(post))
}

func (s *Server) edit(w http.ResponseWriter, r *http.Request) {
	at := slices.IndexFunc(s.state.Comments, func(p Post) bool { return strconv.Itoa(p.ID) == r.PathValue("id") })
	if at < 0 {
		refuse(w, http.StatusNotFound, "Not Found")
	} else if post, ok := s.read(w, r); ok {
		s.state.Comments[at].Body = post.Body
		respond(w, http.StatusOK, s.show(s.state.Comments[at]))
	}
}

// read refuses what GitHub would, but its description does not say.
func (s *Server) read(w http.ResponseWriter, r *http.Request) (post Post, ok bool) {
	switch err := json.NewDecoder(r.Body).Decode(&post); {
	case err != nil:
		refuse(w, http.StatusBadRequest, "Problems parsing JSON")
	case utf8.RuneCountInString(post.Body) > 65536:
		refuse(w, http.StatusUnprocessableEntity, "Body is too long")
	case slices.ContainsFunc(post.Comments, func(c LineComment) bool { return !inPatch(s.state.Patches[c.Path], c.Line) }):
		refuse(w, Unprocessable.Status, Unprocessable.Message)
	default:
		return post, true
	}
	return post, false
}

func inPatch(patch string, wanted int) bool {
	next := 0
	for line := range strings.Lines(patch) {
		switch line[0] {
		case '@':
			_, _ = fmt.Sscan(strings.ReplaceAll(line[strings.IndexByte(line, '+')+1:], ",", " "), &next)
		case '+', ' ':
			if next++; next-1 == wanted {
				return true
			}
		}
	}
	return false
}

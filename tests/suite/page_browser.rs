//! Drives headless Chromium through its DevTools pipe. The tests take turns in one browser.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use serde_json::{Value, json};

/// Chromium reads commands from descriptor 3 and answers on 4. It ends when we close the pipe.
/// It refuses to sandbox itself as root.
const START: &str = r#"
profile=$(mktemp -d)
trap 'rm -rf "$profile"' EXIT
[ "$(id -u)" = 0 ] && set -- --no-sandbox
"${CHROMIUM:-chromium}" --headless --disable-gpu --disable-quic --no-first-run --disable-sync \
  --disable-background-networking --disable-component-update --disable-smooth-scrolling \
  --remote-debugging-pipe --user-data-dir="$profile" "$@" 3<&0 4>&1 </dev/null >/dev/null
"#;

static BROWSER: LazyLock<Mutex<Browser>> = LazyLock::new(|| Mutex::new(Browser::start()));

struct Browser {
    process: Child,
    answers: BufReader<ChildStdout>,
    last_id: u64,
}

impl Browser {
    fn start() -> Self {
        let mut shell = Command::new("sh");
        shell.args(["-c", START]).stderr(Stdio::null());
        shell.stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut process = shell.spawn().unwrap();
        Browser {
            answers: BufReader::new(process.stdout.take().unwrap()),
            process,
            last_id: 0,
        }
    }

    /// Returns the id that the answer will have.
    fn send(&mut self, mut command: Value) -> u64 {
        self.last_id += 1;
        command["id"] = json!(self.last_id);
        let pipe = self.process.stdin.as_mut().unwrap();
        // If Chromium is gone, `receive` says so.
        let _ = pipe.write_all(format!("{command}\0").as_bytes());
        self.last_id
    }

    fn receive(&mut self) -> Value {
        let mut message = Vec::new();
        self.answers.read_until(0, &mut message).unwrap();
        let ending = message.pop();
        assert_eq!(ending, Some(0), "Chromium is not running; run scripts/test");
        serde_json::from_slice(&message).unwrap()
    }
}

/// An open page. An error in its script fails the test.
pub struct Tab {
    browser: MutexGuard<'static, Browser>,
    target: Value,
    session: Option<Value>,
    has_loaded: bool,
    /// Every address that the page has asked for.
    pub requests: Vec<String>,
}

impl Tab {
    pub fn open(page: &Path) -> Self {
        let mut tab = Tab {
            browser: BROWSER.lock().unwrap_or_else(PoisonError::into_inner),
            target: Value::Null,
            session: None,
            has_loaded: false,
            requests: Vec::new(),
        };
        let blank = json!({"url": "about:blank"});
        tab.target = tab.call("Target.createTarget", blank)["targetId"].take();
        let attach = json!({"targetId": tab.target, "flatten": true});
        tab.session = Some(tab.call("Target.attachToTarget", attach)["sessionId"].take());
        for domain in ["Page", "Runtime", "Network"] {
            tab.call(&format!("{domain}.enable"), json!({}));
        }
        tab.resize(1200, 800);
        tab.visit(&format!("file://{}", page.display()));
        tab
    }

    /// Runs a DevTools command, and returns its result.
    pub fn call(&mut self, method: &str, params: Value) -> Value {
        let mut command = json!({"method": method, "params": params});
        if let Some(session) = &self.session {
            command["sessionId"] = session.clone();
        }
        let id = self.browser.send(command);
        loop {
            let mut message = self.next_message();
            if message["id"] == id {
                assert!(message["error"].is_null(), "{method}: {message}");
                return message["result"].take();
            }
        }
    }

    fn next_message(&mut self) -> Value {
        let message = self.browser.receive();
        if message.get("sessionId") != self.session.as_ref() {
            return message;
        }
        match message["method"].as_str() {
            Some("Runtime.exceptionThrown") => panic!("the page's script failed: {message:#}"),
            Some("Page.loadEventFired") => self.has_loaded = true,
            Some("Network.requestWillBeSent") => {
                let address = message["params"]["request"]["url"].as_str().unwrap();
                self.requests.push(address.to_owned());
            }
            _ => {}
        }
        message
    }

    fn load(&mut self, method: &str, params: Value) {
        self.has_loaded = false;
        self.call(method, params);
        while !self.has_loaded {
            self.next_message();
        }
    }

    /// Loads an address afresh, as someone would who was sent it.
    pub fn visit(&mut self, address: &str) {
        self.load("Page.navigate", json!({"url": "about:blank"}));
        self.load("Page.navigate", json!({"url": address}));
    }

    pub fn reload(&mut self) {
        self.load("Page.reload", json!({}));
    }

    pub fn back(&mut self) {
        self.eval(
            "new Promise((done) => {
                addEventListener('popstate', () => done(), { once: true });
                history.back();
            })",
        );
    }

    pub fn resize(&mut self, width: u32, height: u32) {
        let size =
            json!({"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false});
        self.call("Emulation.setDeviceMetricsOverride", size);
    }

    /// The value of a JavaScript expression, once the page has dealt with what came before.
    pub fn eval(&mut self, expression: &str) -> Value {
        let frame = "new Promise((done) => requestAnimationFrame(() => setTimeout(done)))";
        let expression = format!("{frame}.then(() => ({expression}))");
        let params = json!({"expression": expression, "returnByValue": true, "awaitPromise": true});
        let mut result = self.call("Runtime.evaluate", params);
        assert!(result["exceptionDetails"].is_null(), "{result:#}");
        result["result"]["value"].take()
    }

    #[track_caller]
    pub fn wait_until(&mut self, condition: &str) {
        for _ in 0..1000 {
            if self.eval(condition) == true {
                return;
            }
            std::thread::sleep(Duration::from_millis(20));
        }
        panic!("`{condition}` never came true");
    }

    /// The text of each element that matches and is displayed.
    pub fn texts(&mut self, selector: &str) -> Vec<String> {
        let texts = self.eval(&format!(
            "[...document.querySelectorAll({})]
                .filter((node) => node.checkVisibility())
                .map((node) => node.textContent)",
            json!(selector)
        ));
        serde_json::from_value(texts).unwrap()
    }

    pub fn text(&mut self, selector: &str) -> String {
        self.texts(selector).join("\n")
    }

    /// Whether the first match can be seen without scrolling, with nothing over it.
    pub fn shows(&mut self, selector: &str) -> bool {
        let seen = self.eval(&format!(
            "((node, box = node.getBoundingClientRect()) =>
                node.contains(document.elementFromPoint(box.left + 5, box.top + 5))
            )(document.querySelector({}))",
            json!(selector)
        ));
        seen == true
    }

    /// Clicks the first match with the mouse, after scrolling to it if need be.
    pub fn click(&mut self, selector: &str) {
        let node = format!("document.querySelector({})", json!(selector));
        if !self.shows(selector) {
            self.eval(&format!("{node}.scrollIntoView({{ block: 'center' }})"));
        }
        let area = self.eval(&format!("{node}.getClientRects()[0].toJSON()"));
        let [x, y] = ["left", "top"].map(|edge| area[edge].as_f64().unwrap() + 5.0);
        for kind in ["mousePressed", "mouseReleased"] {
            let event = json!({"type": kind, "x": x, "y": y, "button": "left", "clickCount": 1});
            self.call("Input.dispatchMouseEvent", event);
        }
    }

    /// Presses one character's key, `Enter` or `PageDown`.
    pub fn press(&mut self, key: &str) {
        let (code, text) = match key {
            "Enter" => (13, "\r"),
            "PageDown" => (34, ""),
            character => (0, character),
        };
        for kind in ["keyDown", "keyUp"] {
            let event =
                json!({"type": kind, "key": key, "windowsVirtualKeyCode": code, "text": text});
            self.call("Input.dispatchKeyEvent", event);
        }
    }

    /// Types over what the search field holds.
    pub fn search(&mut self, words: &str) {
        self.click("#search");
        self.eval("document.activeElement.select()");
        for letter in words.chars() {
            self.press(&letter.to_string());
        }
    }
}

impl Drop for Tab {
    fn drop(&mut self) {
        let params = json!({"targetId": self.target});
        let close = json!({"method": "Target.closeTarget", "params": params});
        self.browser.send(close);
    }
}

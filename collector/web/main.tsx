import { render } from "preact";

render(<h1>Wakeherd</h1>, document.body);

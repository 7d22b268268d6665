import { $ } from "./dom.js";
import { startOperating } from "./operate.js";
import { startVisit } from "./visit.js";

const about = await (await fetch("/about")).json();
$("stage").hidden = !about.visit;
$("desk").hidden = !about.operate;
if (about.visit) startVisit();
if (about.operate) startOperating();

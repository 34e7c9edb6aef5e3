import type { CsvRow } from "../../shared/csv-table.ts";
import { plain, weekdayReader } from "./words.ts";

/** Each field's headings, without case, accents or spaces. Where a file has several, the earliest here wins. */
const HEADINGS = {
  day: "day days weekday weekdays dayofweek dayoftheweek dow scheduleddays tag wochentag jour dia giorno dag dzien 요일",
  date: "date dates startdate begindate firstdate fromdate datefrom validfrom classdate datum fecha data 날짜 일자 시작일",
  endDate: "enddate lastdate todate dateto validto validuntil repeatuntil enddatum 종료일",
  start:
    "starttime start starts begintime begin begins from timefrom fromtime startsat startat timestart startdatetime scheduledstarttime dtstart beginn von anfang startzeit debut heurededebut inicio horainicio horadeinicio inizio van od 시작 시작시간",
  end: "endtime end ends finishtime finish to timeto totime endsat endat timeend enddatetime scheduledendtime dtend stop until till ende bis endzeit fin heuredefin horafin horadefin fim fine eind einde tot 종료 종료시간",
  time: "time times timeslot hours slot when zeit uhrzeit heure horaire hora horario orario ora tijd godzina 시간 period",
  length: "duration length durationminutes durationmin durationhours minutes dauer duree duracion durata",
  title:
    "title coursetitle coursename classname modulename subject summary course class module event activity lesson session name titel fach kurs veranstaltung titre cours matiere titulo asignatura curso materia corso vak przedmiot 과목 과목명 강의명 제목 description",
  room: "room rooms roomname roomnumber roomno classroom location locations lab venue place where raum saal ort salle aula sala lokaal zaal 강의실 장소",
  seats:
    "seats seatsneeded students numberofstudents noofstudents size classsize groupsize headcount enrolled enrolment enrollment participants pcs computers capacity platze teilnehmer places effectif plazas alumnos posti 인원 수강인원 좌석",
  worker: "worker workertype desktoptype",
  image: "image vmimage desktopimage",
  status: "status state statut estado stato 상태 notes note remarks comment comments bemerkung 비고",
  cancelled: "cancelled canceled cancel iscancelled abgesagt entfallt annule cancelado annullato 휴강 취소",
  except: "except exceptions exceptdates excludeddates exdate skip noton ausser sauf",
  weeks:
    "weeks week weeknumbers weeknumber weekno weeknos teachingweeks teachingweek termweeks weekpattern scheduledweeks wks wk wochen woche semaines semaine semanas semana settimane weken tygodnie 주차",
  calendarWeeks: "calendarweeks calendarweek isoweeks isoweek kw kalenderwochen kalenderwoche",
  allDay: "allday alldayevent",
};

export type Field = keyof typeof HEADINGS;
export type Fields = Record<Field, string>;
export const FIELDS = Object.keys(HEADINGS) as Field[];

export interface Columns {
  of: Partial<Record<Field, number>>;
  /** In a grid, the columns that are headed by a day. */
  days: number[];
}

/** What a row's cells head, if it is a header. With `needsTimes` off, a date is enough. */
export function columnsOf({ cells }: CsvRow, needsTimes: boolean): Columns | undefined {
  const headings = cells
    .slice(0, 200)
    .map((cell) => plain(cell.slice(0, 80)).replaceAll(/\(.*\)|\[.*\]|[^\p{L}\d]/gu, ""));
  const of: Columns["of"] = {};
  for (const field of FIELDS) {
    const heading = HEADINGS[field].split(" ").find((each) => headings.includes(each));
    if (heading) of[field] = headings.indexOf(heading);
  }
  const hasTimes = (of.start ?? of.time) !== undefined;
  const hasDays = (of.day ?? of.date) !== undefined;
  if (hasDays) return hasTimes || !needsTimes ? { of, days: [] } : undefined;
  const others = [...headings.keys()].filter((column) => !Object.values(of).includes(column));
  const weekdays = weekdayReader(others.length >= 3 ? others.map((column) => cells[column]!) : []);
  const days = others.length >= 3 ? others.filter((column) => weekdays(cells[column]!)?.length === 1) : [];
  // A grid's corner is often blank.
  if (days.length >= 3) return { of: hasTimes ? of : { ...of, time: days[0]! - 1 }, days };
  return hasTimes && Object.keys(of).length >= 2 ? { of, days: [] } : undefined;
}
